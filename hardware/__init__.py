"""The camera, the stage and the capture loop.

Z is the height of the focus in µm. It rises as objective and specimen move apart.
"""
