"""What a capture in HDR needs: the camera's response, and the exposures that suit a field."""
