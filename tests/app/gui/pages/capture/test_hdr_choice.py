from fusion_core.imaging.pixels import SCREEN_GAMMA
from tests.support.clock import Clock
from tests.support.stations import small_simulator


def test_hdr_takes_the_place_of_a_sweep_and_is_shown_with_a_gamma(open_page, qtbot, monkeypatch):
    page = open_page(small_simulator("dark", width=96, height=96))
    page.devices.watch(False)
    page.devices.do(lambda _: Clock(monkeypatch))
    page.settle()
    page.range.set_range(-8, -16)
    page.range.sweep.box.click()
    page.range.hdr.click()
    assert not page.range.sweep.box.isChecked()
    assert "2 or 3 exposures" in page.range.summary.text()
    with qtbot.waitSignal(page.session.document_changed, timeout=60_000):
        page.start()
    document = page.session.document
    assert (document.result.hdr, document.levels.gamma) == (True, SCREEN_GAMMA)
    page.settle()
    assert page.devices.state.settings.exposure_us == 10_000
