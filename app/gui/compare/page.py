from app.gui.page import Page


class ComparePage(Page):
    title = "Compare"
