"""With the real model. Downloads come from a hub on this computer, which serves the real files."""

import hashlib
import multiprocessing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

from minsum.segmentation import DEFAULT_MODEL
from minsum.segmentation.evidence.learned import weights
from minsum_app.project.file import Contents, write_project
from minsum_app.workspaces.segment import refining
from minsum_app.workspaces.segment.learned.switch import State
from pictures import iou, ring, two_toned

pytest.importorskip("torch")
Key = Qt.Key
IMAGE, TRUTH = two_toned()
PATIENCE = 60_000


@pytest.fixture(scope="module")
def folder():
    return weights.on_disk(DEFAULT_MODEL) or weights.download(DEFAULT_MODEL)


@pytest.fixture
def pointer(user, folder, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, pixels in (("a", IMAGE), ("b", IMAGE[::-1])):
        Image.fromarray(pixels).save(tmp_path / "photos" / f"{name}.png")
    user.shell.open(tmp_path / "photos")
    user.key(Key.Key_S)
    return user


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """With an empty cache. `hub.fetched` lists the files that were sent, and `hub.spoil` damages the weights."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.content = (folder / self.path.split("/")[-1]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(self.content).hexdigest())
            self.send_header("Content-Length", len(self.content))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            server.fetched.append(self.path.split("/")[-1])
            spoilt = server.spoil and self.path.endswith("safetensors")
            self.wfile.write(self.content[:-1000] + bytes(1000) if spoilt else self.content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fetched, server.spoil = [], False
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def wait_for(user, state):
    user.qtbot.waitUntil(lambda: user.workspace.switch.state is state, timeout=PATIENCE)


def settled_mask(user):
    workspace = user.workspace
    workspace.prompting.reader.wait_until_idle()
    user.qtbot.waitUntil(lambda: workspace.solved and not workspace.improver.worker.busy, timeout=PATIENCE)
    return user.mask()


def question(user):
    def shown():
        return [each.text() for each in user.shell.findChildren(QMessageBox) if each.isVisible()]

    user.qtbot.waitUntil(lambda: bool(shown()), timeout=PATIENCE)
    return shown()[0]


def tick(user):
    box = user.workspace.controls.learned
    user.qtbot.mouseClick(box, Qt.MouseButton.LeftButton, pos=QPoint(8, box.height() // 2))


def switch_on(user):
    user.key(Key.Key_G)
    wait_for(user, State.ON)
    settled_mask(user)


def test_colour_answers_at_once_and_the_better_mask_follows_as_one_step(pointer):
    pointer.key(Key.Key_G)
    wait_for(pointer, State.COMING)
    pointer.click((120, 120))
    assert iou(settled_mask(pointer), TRUTH) < 0.8 and pointer.workspace.switch.model is None
    pointer.workspace.mark_saved()
    wait_for(pointer, State.ON)
    assert iou(settled_mask(pointer), TRUTH) > 0.97 and pointer.workspace.unsaved
    pointer.undo()
    assert not pointer.objects


def test_the_next_image_is_encoded_ahead_and_the_panel_gives_the_models_time(pointer):
    switch_on(pointer)
    pointer.key(Key.Key_D)
    pointer.click((120, 120))
    assert iou(settled_mask(pointer), TRUTH[::-1]) > 0.97
    stages = pointer.workspace.timing.stages.text()
    assert "model" in stages and "encoding" not in stages and "pixel costs" in stages

    pointer.key(Key.Key_C)
    comparison = pointer.workspace.comparison
    pointer.result()
    shown = [name for name, tile in comparison.tiles.items() if tile.isVisible() and tile.lit]
    assert sorted(shown) == sorted(refining.VARIANTS_WITH_MODEL)


def test_masks_from_before_stay_and_those_it_made_open_without_it(pointer, tmp_path):
    pointer.draw(ring((35, 35), (25, 25), 8))
    pointer.draw(ring((150, 120), (84, 62), 12))
    before = pointer.objects[0]
    switch_on(pointer)
    made = pointer.masks()
    assert pointer.objects[0] is before
    write_project(tmp_path / "saved.minsum", Contents({"segment": pointer.workspace.state}, "segment"))
    pointer.key(Key.Key_G)
    pointer.result()
    pointer.shell.project.start_afresh()
    pointer.answer("Discard")
    pointer.shell.open(tmp_path / "saved.minsum")
    assert pointer.masks() == made and pointer.workspace.switch.model is None


def test_switching_on_reads_the_selected_click_again_and_redo_keeps_the_better_mask(pointer):
    pointer.click((120, 120))
    settled_mask(pointer)
    pointer.workspace.edits.rename(1, "egg")
    pointer.undo()
    switch_on(pointer)
    assert iou(settled_mask(pointer), TRUTH) > 0.97
    pointer.workspace.redo.trigger()
    assert iou(settled_mask(pointer), TRUTH) > 0.97 and pointer.objects[0].name == "egg"


def test_switching_off_in_mid_answer_leaves_colour_to_finish(pointer):
    switch_on(pointer)
    pointer.click((120, 120), (30, 30))
    pointer.key(Key.Key_G)
    assert settled_mask(pointer).any() and len(pointer.objects) == 2 and pointer.shell.banner.isHidden()


def test_colour_goes_on_if_the_models_process_dies(pointer):
    switch_on(pointer)
    for child in multiprocessing.active_children():
        child.kill()
    pointer.click((120, 120))
    wait_for(pointer, State.OFF)
    assert settled_mask(pointer).any() and not pointer.shell.banner.isHidden()
    assert not pointer.workspace.controls.learned.isChecked()


def test_nothing_is_downloaded_until_the_user_agrees(pointer, hub):
    tick(pointer)
    assert "156 MB" in question(pointer)
    pointer.answer("Cancel")
    assert not hub.fetched and not pointer.workspace.controls.learned.isChecked()

    progress = []
    pointer.workspace.switch.changed.connect(lambda: progress.append(pointer.workspace.controls.learned.text()))
    tick(pointer)
    question(pointer)
    pointer.answer("Download")
    wait_for(pointer, State.ON)
    assert hub.fetched == ["config.json", "model.safetensors"] and any("%" in each for each in progress)


def test_a_damaged_download_is_reported_and_can_be_made_again(pointer, hub):
    for hub.spoil, outcome in ((True, State.OFF), (False, State.ON)):
        tick(pointer)
        question(pointer)
        pointer.answer("Download")
        wait_for(pointer, outcome)
        assert not pointer.shell.banner.isHidden()


def test_with_no_network_colour_goes_on(pointer, hub):
    hub.shutdown()
    hub.server_close()
    errors = []
    pointer.workspace.failed.connect(errors.append)
    tick(pointer)
    wait_for(pointer, State.OFF)
    pointer.click((120, 120))
    assert "could not be downloaded" in str(errors[0]) and settled_mask(pointer).any()
