"""What every page must do in a browser."""

_CLIPPED = """() => [...document.querySelectorAll('.mpec *')].filter(each => {
    const box = each.getBoundingClientRect(), chart = each.ownerSVGElement
    const room = chart ? chart.getBoundingClientRect() : {left: 0, right: innerWidth}
    return box.width && (box.left < room.left - 1 || box.right > room.right + 1 ||
        chart && (box.top < room.top - 1 || box.bottom > room.bottom + 1))
}).map(each => each.outerHTML.slice(0, 120))"""

_OVERLAPS = """() => [...document.querySelectorAll('.mpec svg')].flatMap(chart => {
    const texts = [...chart.querySelectorAll('text')].map(t => [t, t.getBoundingClientRect()])
    return texts.flatMap(([one, a], at) => texts.slice(0, at).filter(([, b]) =>
        a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3
    ).map(([other]) => [one.textContent, other.textContent]))
})"""


def assert_readable(page):
    """Nothing is cut off, and no text lies on another, in a narrow window or a wide one."""
    for width in (420, 800, 1250):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(_CLIPPED) == [] and page.evaluate(_OVERLAPS) == [], width


def copied(page, button):
    page.context.grant_permissions(["clipboard-read"])
    button.click()
    return page.evaluate("navigator.clipboard.readText()")
