"""Triangles as binary STL, which 3D printers and CAD programs read."""

import struct

import numpy as np

from fusion_core.files.stored import StrPath, atomic

HEADER_BYTES = 80
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def write_stl(path: StrPath, triangles: np.ndarray, remark: str) -> None:
    """The format has no units, so the `remark` should state them: 80 ASCII letters at most."""
    assert len(remark) <= HEADER_BYTES
    facets = np.zeros(len(triangles), _FACET)
    facets["corners"] = triangles
    edges = np.diff(triangles, axis=1).astype(float)
    normals = np.cross(edges[:, 0], edges[:, 1])
    facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    header = remark.encode("ascii").ljust(HEADER_BYTES) + struct.pack("<I", len(facets))
    with atomic(path) as draft:
        draft.write_bytes(header + facets.tobytes())
