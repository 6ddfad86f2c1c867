"""The measuring tools, which any `PictureView` can have."""
