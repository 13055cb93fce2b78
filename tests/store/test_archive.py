import json
import os
import stat
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from nearkin.store import check_output, read_archive, replacing, write_archive

ARRAYS = {
    "floats": np.arange(12.0).reshape(3, 4),
    "by/column": np.asfortranarray(np.arange(6, dtype=np.int8).reshape(2, 3)),
    "strided": np.arange(20, dtype=np.float32)[::3],
    "big-endian": np.arange(3, dtype=">i4"),
    "empty": np.empty((5, 0)),
    "scalar": np.array(7),
}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "saved"
    write_archive(path, "index", {"name": "é"}, ARRAYS)
    return path


def test_arrays_come_back_aligned_little_endian_and_read_only(saved):
    archive = read_archive(saved)
    assert (archive.kind, archive.metadata) == ("index", {"name": "é"})
    for name, expected in ARRAYS.items():
        found = archive.arrays[name]
        np.testing.assert_array_equal(found, expected)
        assert found.dtype == expected.dtype.newbyteorder("<")
        assert not found.flags.writeable
        assert found.size == 0 or found.ctypes.data % 64 == 0


def test_numpy_alone_reads_the_file(saved):
    with np.load(saved) as contents:
        np.testing.assert_array_equal(contents["floats"], ARRAYS["floats"])


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    path = tmp_path / "saved"
    write_archive(path, "index", {"k": 5}, {"rows": np.arange(4.0)})
    whole, refusals = path.read_bytes(), []
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x15]) + whole[position + 1 :])
        try:
            archive = read_archive(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert (archive.metadata, archive.arrays["rows"].tolist()) == ({"k": 5}, [0, 1, 2, 3])
    assert len(refusals) > len(whole) / 2
    assert all("damaged" in message for message in refusals)


@pytest.mark.parametrize("length", [0, 10, 500, -1])
def test_a_file_cut_short_is_refused(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(ValueError, match="damaged"):
        read_archive(saved)


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as container:
        container.writestr("nearkin.json", json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="newer nearkin, in format 2"):
        read_archive(tmp_path / "new")


def test_a_failed_save_leaves_only_the_previous_file(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        write_archive(saved, "index", {}, {"objects": np.array([{}])})
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_killed_save_leaves_the_previous_file_whole(saved):
    script = """
import sys, numpy as np
from nearkin.store import write_archive

class Stalling(dict):
    def items(self):
        yield "first", np.ones(100_000)
        print("midway", flush=True)
        sys.stdin.read()

write_archive(sys.argv[1], "model", {}, Stalling())
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, saved], **pipes) as saving:
        assert saving.stdout.readline() == "midway\n"
        saving.kill()
    assert read_archive(saved).kind == "index"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private(saved):
    saved.chmod(0o600)
    with replacing(saved) as file:
        file.write(b"new")
    assert (saved.read_bytes(), stat.S_IMODE(saved.stat().st_mode)) == (b"new", 0o600)


def test_an_output_may_not_be_an_input_under_another_name(saved, tmp_path):
    (tmp_path / "link").hardlink_to(saved)
    for output, source in [(tmp_path / "link", saved), (tmp_path / "new", tmp_path)]:
        with pytest.raises(ValueError, match="would change the input"):
            check_output(output, [source])
