from app.gui.page import Page


class DefectsPage(Page):
    title = "Defects"
