"""Small CZI, LIF and ND2 files, with no more in them than the libraries need to read them."""

import struct
import zlib

import imagecodecs
import numpy as np

_CZI_PIXEL_TYPES = {("uint8", 1): 0, ("uint16", 1): 1, ("uint8", 3): 3, ("uint16", 3): 4}
_CZI_CODECS = {"none": 0, "jpegxr": 4, "zstd": 5}


def _segment(name, content):
    return struct.pack("<16sqq", name, len(content), len(content)) + content


def czi_block(pixels, focus_um=None, codec="none", shrunk=1, size=None, **start):
    """One tile, grey or RGB, at `start` along X, Y, Z, C, T, S and M. `size` overstates it."""
    rows, columns = size or pixels.shape[:2]
    extents = {"X": columns, "Y": rows}
    dimensions = b"".join(
        struct.pack("<4siifi", name.encode(), at, extents[name] * shrunk, 0, extents[name])
        if name in extents
        else struct.pack("<4siifi", name.encode(), at, 1, 0, 1)
        for name, at in ({"X": 0, "Y": 0} | start).items()
    )
    blue_first = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).tobytes()
    data = {
        "none": lambda: blue_first,
        "zstd": lambda: imagecodecs.zstd_encode(blue_first),
        "jpegxr": lambda: imagecodecs.jpegxr_encode(pixels),
    }[codec]()
    kind = _CZI_PIXEL_TYPES[pixels.dtype.name, 3 if pixels.ndim == 3 else 1]
    tags = "" if focus_um is None else f"<FocusPosition>{focus_um:+018.4f}</FocusPosition>"
    notes = f"<METADATA><Tags>{tags}</Tags></METADATA>".encode()

    def placed(position):
        fields = kind, position, 0, _CZI_CODECS[codec], int(shrunk > 1), len(dimensions) // 20
        entry = b"DV" + struct.pack("<iqiiB5xi", *fields) + dimensions
        header = struct.pack("<iiq", len(notes), 0, len(data)) + entry.ljust(240, b"\0")
        return entry, _segment(b"ZISRAWSUBBLOCK", header + notes + data)

    return placed


def write_czi(path, blocks, pixel_um=0.5, step_um=2.0, dimensions=""):
    """`dimensions` is XML for that element of the metadata."""
    scales = {"X": pixel_um, "Y": pixel_um, "Z": step_um}
    items = "".join(
        f'<Distance Id="{axis}"><Value>{um * 1e-6}</Value></Distance>'
        for axis, um in scales.items()
    )
    xml = (
        f"<ImageDocument><Metadata><Information><Image><Dimensions>{dimensions}</Dimensions>"
        f"</Image></Information><Scaling><Items>{items}</Items></Scaling></Metadata>"
        "</ImageDocument>"
    ).encode()
    start = 32 + 512
    body, entries = (
        bytearray(_segment(b"ZISRAWMETADATA", struct.pack("<i252x", len(xml)) + xml)),
        [],
    )
    for block in blocks:
        entry, segment = block(start + len(body))
        entries.append(entry)
        body += segment
    header = struct.pack("<ii40xiqq", 1, 0, 0, start + len(body), start).ljust(512, b"\0")
    directory = struct.pack("<i124x", len(entries)) + b"".join(entries)
    path.write_bytes(
        _segment(b"ZISRAWFILE", header) + body + _segment(b"ZISRAWDIRECTORY", directory)
    )
    return path


def lif_image(name, data, dimensions, channels=((0, 0),), bits=8):
    """`dimensions` are (DimID, size, stride, length in µm), and `channels` (tag, offset)."""
    described = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="{tag}" Resolution="{bits}" Min="0" Max="1" '
        f'NameOfMeasuredQuantity="" Unit="" LUTName="Gray" IsLUTInverted="0" BytesInc="{offset}" '
        'BitInc="0"/>'
        for tag, offset in channels
    )
    extents = "".join(
        f'<DimensionDescription DimID="{key}" NumberOfElements="{size}" Origin="0" '
        f'Length="{um * 1e-6}" Unit="m" BytesInc="{stride}" BitInc="0"/>'
        for key, size, stride, um in dimensions
    )
    xml = (
        f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{described}</Channels>'
        f"<Dimensions>{extents}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory Size="{len(data)}" MemoryBlockID="{name}"/></Element>'
    )
    block = struct.pack("<IIBQBI", 0x70, 0, 0x2A, len(data), 0x2A, len(name))
    return xml, block + name.encode("utf-16-le") + data


def write_lif(path, *images):
    elements, blocks = zip(*images, strict=True)
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="Project"><Children>'
        f"{''.join(elements)}</Children></Element></LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml))
    path.write_bytes(header + xml.encode("utf-16-le") + b"".join(blocks))
    return path


def _variant(name, value):
    """A named value in Nikon's binary notation."""
    kind = {bool: 1, int: 2, float: 6, str: 8, dict: 11}[type(value)]
    head = bytes([kind, len(name) + 1]) + f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        inner = b"".join(_variant(*item) for item in value.items())
        sizes = struct.pack("<IQ", len(value), len(head) + 12 + len(inner))
        return head + sizes + inner + bytes(8 * len(value))
    if isinstance(value, str):
        return head + f"{value}\0".encode("utf-16-le")
    return head + struct.pack({1: "?", 2: "<i", 6: "<d"}[kind], value)


def write_nd2(path, frames, step_um=2.0, z_um=None, planned=None, picture=None, attributes=None):
    """A Z stack of grey or RGB frames. `picture` and `attributes` replace values in the headers."""
    rows, columns = frames[0].shape[:2]
    components, bits = frames[0].size // (rows * columns), frames[0].itemsize * 8
    attributes = {
        "uiWidth": columns,
        "uiHeight": rows,
        "uiWidthBytes": frames[0][0].nbytes,
        "uiComp": components,
        "uiBpcInMemory": bits,
        "uiBpcSignificant": bits,
        "uiSequenceCount": len(frames),
    } | (attributes or {})
    planes = {
        "uiCount": 1,
        "sPlaneNew": {"a0": {"uiCompCount": components, "pFluorescentProbe": {"m_sName": ""}}},
    }
    picture = {"bCalibrated": True, "dCalibration": 0.5, "sPicturePlanes": planes} | (picture or {})
    loop = {"eType": 4, "uLoopPars": {"uiCount": planned or len(frames), "dZStep": step_um}}
    chunks = {
        "ImageAttributesLV!": _variant("SLxImageAttributes", attributes),
        "ImageMetadataSeqLV|0!": _variant("SLxPictureMetadata", picture),
        "ImageMetadataLV!": _variant("SLxExperiment", loop),
        "CustomData|AcqTimesCache!": np.arange(planned or len(frames), dtype=float).tobytes(),
    }
    if z_um:
        tag = {"ID": "Z", "Desc": "Z Coord", "Unit": "µm", "Type": 3, "Size": len(z_um)}
        tags = _variant("CustomTagDescription_v1.0", {"Tag0": tag})
        chunks["CustomDataVar|CustomDataV2_0!"] = tags
        chunks["CustomData|Z!"] = np.array(z_um, float).tobytes()
    for k, frame in enumerate(frames):
        data = (frame[..., ::-1] if frame.ndim == 3 else frame).tobytes()
        is_packed = attributes.get("eCompression") == 0
        chunks[f"ImageDataSeq|{k}!"] = bytes(8) + (zlib.compress(data) if is_packed else data)

    def chunk(name, data, name_bytes=4072):
        return struct.pack(f"<IIQ{name_bytes}s", 0x0ABECEDA, name_bytes, len(data), name) + data

    content = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), 32)
    index = b""
    for name, data in chunks.items():
        index += name.encode() + struct.pack("<QQ", len(content), len(data))
        content += chunk(name.encode(), data)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    path.write_bytes(content + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index))
    return path
