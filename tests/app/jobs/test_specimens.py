"""Jobs as plain folders: reading, filing and searching."""

import shutil
from pathlib import Path

import pytest

from app.jobs.filing import Destination, add_job, add_specimen, copy_field, move_field
from app.jobs.library import LibraryReader
from fusion_core import InputError, read_stack
from fusion_core.files.results import write_result
from fusion_core.files.specimens import NOT_FUSED, read_specimen, read_specimens, write_details
from fusion_core.model.specimen import JobDetails, SpecimenDetails
from tests.support.jobs import JOB, picture, specimen_of

STORED = Path(__file__).parents[2] / "stored"


def outline(*paths):
    return [
        (s.job and s.job.title, s.name, [f.name for f in s.fields]) for s in read_specimens(paths)
    ]


def test_stored_details_open_whole():
    (specimen,) = read_specimens([STORED / "job"])
    assert specimen.details == SpecimenDetails("S1", "316L", "Passivated", "")
    assert specimen.job.details == JobDetails("27-014", "Müller & Söhne", "Salt spray, 96 h")


def test_a_copied_or_renamed_job_is_the_same_job(tmp_path):
    job = specimen_of(tmp_path / "a", "S1", *[picture()] * 10).parent
    expected = [("27-014, Müller & Söhne", "S1", [f"Field {n}" for n in range(1, 11)])]
    copy = shutil.copytree(job, tmp_path / "b" / "other name")
    (copy / "S1").rename(copy / "first")
    shutil.rmtree(job)
    assert outline(copy) == outline(tmp_path) == expected
    assert outline(copy / "first/Field 2", copy / "first/Field 2") == [
        (*expected[0][:2], ["Field 2"])
    ]


def test_loose_results_are_grouped_by_sample_and_a_folder_in_a_job_is_a_specimen(tmp_path):
    job = add_job(tmp_path, JobDetails("7")).folder
    for folder, sample in {"a": "weld", "batch/b": "weld", "c": "", "7/by hand/d": "x"}.items():
        write_result(picture(sample), tmp_path / folder)
    write_result(picture("weld"), job / "e")
    write_result(picture("weld"), tmp_path / "a/earlier/1")
    assert outline(tmp_path) == [
        ("7", "by hand", ["d"]),
        ("7", "weld", ["e"]),
        (None, "weld", ["a", "b"]),
        (None, "c", ["c"]),
    ]


def test_what_is_damaged_or_not_fused_is_listed_with_its_problem(tmp_path):
    folder = specimen_of(tmp_path, "S1", picture(), picture())
    shutil.copytree(STORED / "capture", folder / "Field 3", ignore=lambda *_: ["result.json"])
    (folder / "Field 2/result.json").write_text("[")
    (folder / "specimen.json").write_text('{"format_version": 2}')
    (specimen,) = read_specimens([tmp_path])
    whole, damaged, raw = (field.problem for field in specimen.fields)
    assert (specimen.name, whole, raw) == ("S1", "", NOT_FUSED)
    assert "damaged" in damaged
    assert "newer MetalFocus" in specimen.problem


def test_any_names_stay_text_and_get_folders_of_their_own_on_windows(tmp_path):
    job = add_job(tmp_path, JobDetails("../1", "A: <b>"))
    names = ["a/b", "a:b", "A?B", "con", "..", "x. "]
    folders = [add_specimen(job, SpecimenDetails(name)).folder for name in names]
    assert [folder.name for folder in folders] == [
        "a-b",
        "a-b (2)",
        "A-B (3)",
        "_con",
        "sample",
        "x",
    ]
    assert [read_specimen(folder).name for folder in folders] == names
    assert job.folder.parent == tmp_path
    assert add_specimen(add_job(tmp_path, job.details), SpecimenDetails("a:b")).folder == folders[1]


def test_captures_follow_a_renamed_job_but_never_guess(tmp_path):
    specimen_of(tmp_path, "S1", job=JobDetails("another"))
    folder = specimen_of(tmp_path, "S1", picture(), picture())
    shutil.rmtree(folder / "Field 1")
    destination = Destination.of(read_specimen(folder))
    renamed = folder.parent.rename(tmp_path / "done")
    folder.mkdir(parents=True)
    assert destination.found(tmp_path).new_folder(tmp_path) == renamed / "S1/Field 3"
    shutil.copytree(renamed, tmp_path / "copy")
    assert destination.found(tmp_path) is None


def test_a_result_is_copied_or_moved_with_its_frames(tmp_path):
    first, second = specimen_of(tmp_path, "S1", picture()), specimen_of(tmp_path, "S2")
    copy = copy_field(STORED / "capture", first)
    assert copy == first / "Field 2"
    assert move_field(copy, first) == copy
    assert len(read_stack(move_field(copy, second))) == 5
    assert sorted(path.name for path in first.iterdir()) == ["Field 1", "specimen.json"]
    with pytest.raises(InputError, match="holds no result"):
        copy_field(tmp_path, first)


def test_search_finds_words_from_any_details_and_sees_changes(tmp_path):
    specimen_of(tmp_path, "Weld A", picture("root"), picture("toe"))
    write_result(picture("Weld B"), tmp_path / "loose")
    reader = LibraryReader()

    def found(text):
        return [f.name for match in reader.read(tmp_path).search(text) for f in match.fields]

    assert found("weld") == ["Field 1", "Field 2", "loose"]
    assert found(f"toe 316l {JOB.customer.upper()}") == ["Field 2"]
    assert found("toe loose") == []
    write_result(picture("toe"), tmp_path / "loose", overwrite=True)
    assert found("toe loose") == ["loose"]


def test_new_details_replace_a_damaged_file_but_not_a_newer_one(tmp_path):
    (tmp_path / "specimen.json").write_text("{")
    write_details(tmp_path, SpecimenDetails("S1"))
    assert read_specimen(tmp_path).name == "S1"
    (tmp_path / "job.json").write_text(newer := '{"format_version": 2, "order": 5}')
    with pytest.raises(InputError, match="newer MetalFocus"):
        write_details(tmp_path, JOB)
    assert (tmp_path / "job.json").read_text() == newer
