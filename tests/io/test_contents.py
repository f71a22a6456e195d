import io
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import pytest
from PIL import Image

from gpu_textdet.errors import InputError
from gpu_textdet.io import shards, urls
from gpu_textdet.io.credentials import public_path
from gpu_textdet.io.decode import UnreadablePicture, load_picture, source_path
from gpu_textdet.io.listing import list_pictures

SHARDS = ["s.tar", "s.tar.gz", "s.TGZ", "s.tar.xz", "s.zip"]


def picture(width, format="PNG", **settings):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(width).integers(0, 256, (200, width), np.uint8)).save(
        file, format, **settings
    )
    return file.getvalue()


def shard(name, members):
    file = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(file, "w") as archive:
            for member, content in members:
                archive.writestr(member, content)
    else:
        compression = {"tar": "", "xz": "xz"}.get(name.rpartition(".")[2], "gz")
        with tarfile.open(fileobj=file, mode=f"w:{compression}") as archive:
            for member, content in members:
                info = tarfile.TarInfo(member)
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def width_or_error(source):
    try:
        return load_picture(source).width
    except UnreadablePicture as error:
        return str(error)


def widths(*inputs):
    return {source_path(source): width_or_error(source) for source in list(list_pictures(inputs))}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = fsspec.filesystem("memory")
    yield store
    store.store.clear()


@pytest.mark.parametrize("root", ["in", "memory://in"])
@pytest.mark.parametrize("name", SHARDS)
def test_members_are_listed_and_reopened_by_path_from_any_thread(root, name):
    names = ["./b.png", "x/駅.png", "notes.txt", "__MACOSX/._b.png", "../b.png", "/abs.png"]
    with fsspec.open(f"{root}/{name}", "wb") as file:
        file.write(shard(name, [(member, picture(width)) for width, member in enumerate(names, 1)]))
    expected = {"b.png": 1, "x/駅.png": 2, "b~2.png": 5, "abs.png": 6}
    expected = {f"{root}/{name}/{member}": width for member, width in expected.items()}
    assert widths(root) == widths(f"{root}/{name}") == widths(f"{root}/s.*") == widths(*expected) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(width_or_error, [*expected][::-1] * 3)) == [6, 5, 2, 1] * 3
    assert width_or_error(f"{root}/{name}/gone.png") == "no such picture in the shard"


def test_a_folder_named_like_a_shard_is_a_folder():
    Path("s.zip").mkdir()
    Path("s.zip/a.png").write_bytes(picture(3))
    assert widths("s.zip") == widths("s.zip/*") == {"s.zip/a.png": 3}


@pytest.mark.parametrize("name", SHARDS)
def test_a_cut_off_shard_is_reported_and_the_listing_goes_on(name):
    content = shard(name, [(f"{n}.png", picture(200 + n)) for n in range(8)])
    Path(name).write_bytes(content[: len(content) * 6 // 10])
    Path("z.png").write_bytes(picture(3))
    found = widths(name, "z.png")
    assert "damaged" in found[name] and found["z.png"] == 3
    assert name == "s.zip" or found[f"{name}/0.png"] == 200


@pytest.mark.parametrize("rest", [b"", b"x" * 100, b"x" * 5000])
def test_a_tar_that_breaks_between_members_is_not_taken_for_whole(rest):
    content = shard("s.tar", [("a.png", picture(1)), ("b.png", picture(2))])
    Path("s.tar").write_bytes(content[: content.index(b"b.png")] + rest)
    found = widths("s.tar")
    assert found["s.tar/a.png"] == 1 and "damaged" in found["s.tar"]


def test_one_bad_member_of_a_zip_costs_only_itself():
    content = shard("s.zip", [("a.png", picture(1)), ("b.png", picture(2))])
    Path("s.zip").write_bytes(content.replace(b"IDAT", b"XXXX", 1))
    found = widths("s.zip")
    assert "CRC" in found["s.zip/a.png"] and found["s.zip/b.png"] == 2


def test_shards_that_are_empty_or_no_archives():
    Path("a.tar").write_text("words")
    Path("b.zip").write_bytes(shard("b.zip", [("notes.txt", b"")]))
    assert widths(".") == {"a.tar": "not a tar archive, or damaged at its start", "b.zip": "no pictures in this shard"}


def test_huge_members_and_downloads_are_refused(monkeypatch, store):
    for module in (shards, urls):
        monkeypatch.setattr(module, "MAX_HELD_BYTES", 2000)
    Path("s.tgz").write_bytes(shard("s.tgz", [("a.png", picture(100)), ("b.png", picture(1))]))
    store.pipe("a.png", picture(100))
    member, small, download = widths("s.tgz", "memory://a.png").values()
    assert "over the limit" in member and small == 1 and "over the limit" in download


def test_each_page_of_a_tiff_is_a_picture(store):
    content = picture(5, "TIFF", save_all=True, append_images=[Image.new("RGB", (7, 3))])
    Path("a.tif").write_bytes(content)
    Path("one.tif").write_bytes(picture(4, "TIFF"))
    Path("s.zip").write_bytes(shard("s.zip", [("a.tif", content)]))
    store.pipe("a.tif", content)
    files = ["a.tif", "s.zip/a.tif", "memory://a.tif"]
    expected = {f"{file}#page={page}": width for file in files for page, width in [(1, 5), (2, 7)]} | {"one.tif": 4}
    assert widths(".", "memory://a.tif") == widths(*expected) == expected
    assert width_or_error("a.tif#page=3") == "no page 3 in this file"
    with pytest.warns(UserWarning, match="only the first of its pages"):
        assert load_picture("a.tif").width == 5


def test_a_tiffs_thumbnail_is_no_page():
    thumbnail = Image.new("L", (2, 2))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Path("a.tif").write_bytes(picture(5, "TIFF", save_all=True, append_images=[thumbnail]))
    assert widths("a.tif") == {"a.tif": 5}


def test_files_folders_and_globs_of_a_store(store):
    store.pipe({f"b/{name}": picture(1) for name in ("10.png", "9.png", "x/[1].png", "._9.png", "notes.txt")})
    everything = [f"memory://b/{name}" for name in ("9.png", "10.png", "x/[1].png")]
    for url in ("memory://b", "memory://b/", "memory://b/*", "memory://b/**", "memory://b/**/*.png"):
        assert list(list_pictures([url])) == everything
    assert widths(everything[2]) == {everything[2]: 1}
    for url, cause in [("memory://gone", "no pictures at"), ("nothing://a", "Protocol not known")]:
        with pytest.raises(InputError, match=cause):
            list_pictures([url])


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("s3://KEY:se/cr+et@bucket/a@2x.png", "s3://bucket/a@2x.png"),
        ("https://token@host/a.png", "https://host/a.png"),
        ("simplecache::ftp://me:p@ss@host/a.png", "simplecache::ftp://host/a.png"),
        ("https://host/a.png?sv=1&se=2&sig=3#page=2", "https://host/a.png#page=2"),
        ("https://host/a.png?X-Amz-Credential=1&versionId=7&X-Amz-Signature=2", "https://host/a.png?versionId=7"),
        ("https://host:80/a@2x.png?id=3&st=4", None),
        ("abfs://container@account/a.png", None),
        ("folder/me:pw@a.png?token=1", None),
    ],
)
def test_public_paths(url, public):
    assert public_path(url) == (public or url)


def test_a_token_is_hidden_but_still_tells_pictures_apart():
    first, second = (public_path(f"https://host/get?token=hunter{n}") for n in (1, 2))
    assert first != second and "hunter" not in first and public_path(first) == first


def test_credentials_reach_neither_paths_nor_errors(store, monkeypatch):
    store.pipe({"me:hunter2@b/a.png": picture(1), "me:hunter2@b/s.tar": shard("s.tar", [("a.png", picture(2))])})
    assert widths("memory://me:hunter2@b") == {"memory://b/a.png": 1, "memory://b/s.tar/a.png": 2}

    def refuse(self, path, *args, **kwargs):
        raise RuntimeError(f"hunter2 is wrong for {path}")

    monkeypatch.setattr(type(store), "cat_file", refuse)
    assert widths("memory://me:hunter2@b/a.png") == {
        "memory://b/a.png": "RuntimeError: *** is wrong for /***:***@b/a.png"
    }
    monkeypatch.setattr(type(store), "ls", refuse)
    with pytest.raises(InputError, match="is wrong") as failure:
        list_pictures(["memory://me:hunter2@b"])
    assert "hunter2" not in str(failure.value)
