"""The dialog that shows and learns the denoiser's basis."""
