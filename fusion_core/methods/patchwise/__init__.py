"""What `sift-lrr` and `sr` share: frames compete for sliding patches, which are then averaged."""
