"""TLSimu.cti: a real GenTL producer whose cameras are simulated. It never uses the network."""

import sys
from contextlib import closing
from pathlib import Path

from hardware.station_file import CameraSetup

SERIAL = "SN_InterfaceA_0"

# What a Genie Nano has and TLSimu lacks. These do not change the picture.
NANO_FEATURES = """
<Float Name="ExposureTime"><Value>1000</Value><Min>20</Min><Max>16000000</Max></Float>
<Float Name="Gain"><Value>1</Value><Min>1</Min><Max>8</Max></Float>
<Boolean Name="turboTransferEnable"><Value>true</Value></Boolean>
""" + "".join(
    f"""<Enumeration Name="{name}"><EnumEntry Name="Off"><Value>0</Value></EnumEntry>
    <EnumEntry Name="Continuous"><Value>1</Value></EnumEntry><Value>1</Value></Enumeration>"""
    for name in ("ExposureAuto", "GainAuto")
)


def tlsimu(**changes):
    producer = Path(sys.prefix, "tlsimu", "genicam", "TLSimu.cti")
    assert producer.is_file(), f"{producer} is missing; `python start.py test` installs it."
    keys = {"producer": str(producer), "serial": SERIAL, "width": 96, "height": 64}
    return CameraSetup("genicam", **(keys | changes))


def tlsimu_like_a_nano(folder, features=NANO_FEATURES, **changes):
    from hardware.drivers.genicam import Producer

    with closing(Producer(tlsimu().producer)) as producer:
        acquirer = producer.acquire(SERIAL, None)
        port = acquirer.remote_device.port
        address, length = port.url_info_list[0].url.split("?")[0].split(";")[1:]
        xml = bytes(port.read(int(address, 16), int(length, 16))[1]).rstrip(b"\0")
        acquirer.destroy()
    end = b"</RegisterDescription>"
    path = folder / "nano.xml"
    path.write_bytes(xml.replace(end, features.encode() + end))
    return tlsimu(xml_file=str(path), **changes)


def frame_number(image):
    """TLSimu's picture is a ramp that starts one grey level higher with each frame it exposes."""
    return int(image[0, 0])
