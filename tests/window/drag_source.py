"""A small window in the screen's corner, out of which the file in argv[1] can be dragged."""

import sys
from pathlib import Path

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402

uri = Path(sys.argv[1]).as_uri()
handle = Gtk.Button(label="Drag")
handle.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
handle.drag_source_add_uri_targets()
handle.connect("drag-data-get", lambda _widget, _context, data, *_: data.set_uris([uri]))

window = Gtk.Window(type=Gtk.WindowType.POPUP, default_width=80, default_height=80, child=handle)
window.move(0, 0)
window.connect("map-event", lambda *_: print("ready", flush=True))
window.show_all()
Gtk.main()
