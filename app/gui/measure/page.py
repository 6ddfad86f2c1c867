from app.gui.page import Page


class MeasurePage(Page):
    title = "Measure"
