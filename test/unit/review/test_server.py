import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.results import MONDAY_S, create_event, parse_csv, save_drive

from litefat_ros.errors import LitefatError
from litefat_ros.review.database import DATABASE_NAME
from litefat_ros.review.fleet import Fleet

pytest.importorskip("flask", reason="the review extra is not installed")
from litefat_ros.review.server import create_app

CLIP_SUFFIX = "-0-00-11.0.mp4"


@pytest.fixture
def results(tmp_path):
    results, clips = tmp_path / "results", tmp_path / "clips"
    (clips / "ann").mkdir(parents=True)
    (clips / f"ann/a.mp4{CLIP_SUFFIX}").write_bytes(b"0123456789")
    events = create_event(10, clip_suffix=CLIP_SUFFIX), create_event(50, "yawning", "notice")
    save_drive(results, "ann/a.mp4", *events, create_event(70, "no_face"), clip_directory=str(clips))
    save_drive(results, "bob/b.mp4", create_event(20, "looking_away", "critical"), epoch_s=MONDAY_S + 86400)
    return results


def create_client(results):
    return create_app(Fleet(results), "token").test_client()


def list_alerts(client, query=""):
    return client.get(f"/token/api/alerts?{query}").json["alerts"]


def edit_review(client, alert, **changes):
    body = {"changes": changes, "expected": {name: alert["review"].get(name) for name in changes}}
    return client.patch(f"/token/api/alerts/{alert['id']}", json=body)


def test_alerts_are_sorted_worst_first_and_filtered(results):
    client = create_client(results)
    edit_review(client, list_alerts(client)[1], verdict="rejected")
    for query, expected_causes in {
        "": ["looking_away", "eyes_closed", "yawning"],
        "driver=ann": ["eyes_closed", "yawning"],
        "driver=ann&level=notice": ["yawning"],
        "cause=eyes_closed": ["eyes_closed"],
        "verdict=unreviewed": ["looking_away", "yawning"],
        "verdict=confirmed": [],
        "from=2026-03-03": ["looking_away"],
        "to=2026-03-02": ["eyes_closed", "yawning"],
    }.items():
        assert [alert["cause"] for alert in list_alerts(client, query)] == expected_causes


def test_next_page_skips_no_alert_after_verdicts(tmp_path):
    save_drive(tmp_path, "a.mp4", *(create_event(10 * index) for index in range(130)))
    client = create_client(tmp_path)
    first_page = list_alerts(client, "verdict=unreviewed")
    for alert in first_page[-3:]:
        edit_review(client, alert, verdict="confirmed")
    second_page = list_alerts(client, f"verdict=unreviewed&after={first_page[-1]['id']}")
    assert len({alert["id"] for alert in first_page + second_page}) == 130


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/", {}),
        ("/api/alerts", {}),
        ("/tokem/api/alerts", {}),
        ("/tök/static/inbox.js", {}),
        ("/token/", {"Host": "review.example"}),
        ("/token/", {"Host": "localhost.example"}),
        ("/token/api/alerts", {"Origin": "http://review.example"}),
        ("/token/api/alerts", {"Origin": "http://localhost:8"}),
        ("/token/api/alerts", {"Origin": "null"}),
    ],
)
def test_request_without_token_or_with_foreign_host_or_origin_is_refused(results, path, headers):
    response = create_client(results).get(path, headers=headers)
    assert response.status_code in (400, 403) and response.mimetype == "text/plain"
    assert "token" not in response.text and "ann" not in response.text


def test_edit_from_foreign_origin_is_not_stored(results):
    client = create_client(results)
    alert = list_alerts(client)[0]
    client.environ_base["HTTP_ORIGIN"] = "http://review.example"
    assert edit_review(client, alert, verdict="confirmed").status_code == 403
    assert list_alerts(create_client(results), "verdict=confirmed") == []


def test_only_clips_are_served(results, tmp_path):
    client = create_client(results)
    url = f"/token/clips/{list_alerts(client)[1]['id']}.mp4"
    assert client.get(url, headers={"Range": "bytes=2-4"}).data == b"234"
    (private_path := tmp_path / "private.mp4").write_text("private")
    (clip_path := tmp_path / f"clips/ann/a.mp4{CLIP_SUFFIX}").unlink()
    clip_path.symlink_to(private_path)
    assert client.get(url).status_code == 404
    save_drive(results, "private", create_event(0, clip_suffix=".mp4"), clip_directory=str(tmp_path))
    (alert,) = list_alerts(client, "driver=Unassigned")
    for path in f"clips/{alert['id']}.mp4", "static/../server.py", DATABASE_NAME, "ann/a.mp4.summary.json":
        assert client.get(f"/token/{path}").status_code == 404


def test_links_to_results_elsewhere_are_not_followed(results, tmp_path):
    save_drive(tmp_path / "elsewhere", "c.mp4", create_event(1))
    (results / "linked").symlink_to(tmp_path / "elsewhere")
    (results / "c.mp4.summary.json").symlink_to(tmp_path / "elsewhere/c.mp4.summary.json")
    assert len(list_alerts(create_client(results))) == 3


def test_clips_are_found_after_move_with_results(results, tmp_path):
    for name in "results", "clips":
        shutil.move(tmp_path / name, tmp_path / "moved" / name)
    client = create_client(tmp_path / "moved/results")
    assert client.get(f"/token/clips/{list_alerts(client)[1]['id']}.mp4").data == b"0123456789"


def test_stale_edit_conflicts_only_on_changed_field(results):
    first_client, second_client = create_client(results), create_client(results)
    alert = list_alerts(first_client)[0]
    assert list_alerts(second_client)[0] == alert
    assert edit_review(first_client, alert, verdict="confirmed").status_code == 200
    assert edit_review(second_client, alert, verdict="rejected").status_code == 409
    assert edit_review(second_client, alert, note="glare").status_code == 200
    assert list_alerts(first_client)[0]["review"] == {
        "verdict": "confirmed",
        "corrected_cause": "",
        "note": "glare",
    }


def test_exactly_one_of_concurrent_edits_is_stored(results):
    clients = [create_client(results) for _ in range(6)]
    alerts = [list_alerts(client)[0] for client in clients]
    with ThreadPoolExecutor(6) as executor:
        responses = executor.map(
            lambda index: edit_review(clients[index], alerts[index], note=str(index)), range(6)
        )
        statuses = [response.status_code for response in responses]
    assert sorted(statuses) == [200, *[409] * 5]
    assert list_alerts(clients[0])[0]["review"]["note"] == str(statuses.index(200))


@pytest.mark.parametrize(
    "changes",
    [{}, {"verdict": "maybe"}, {"corrected_cause": "yawning"}, {"level": "x"}]
    + [{"note": note} for note in (3, "x" * 4001, "\ud800", "\0")],
)
def test_invalid_edit_is_refused(results, changes):
    client = create_client(results)
    alert = list_alerts(client)[0]
    assert edit_review(client, alert, **changes).status_code == 400
    assert list_alerts(client)[0] == alert


def test_verdict_of_removed_alert_is_listed_exported_and_restorable(results):
    client = create_client(results)
    edit_review(client, list_alerts(client)[0], verdict="confirmed")
    save_drive(results, "bob/b.mp4")
    alert = list_alerts(client)[-1]
    assert (alert["cause"], alert["is_current"]) == ("looking_away", False)
    assert [row["label"] for row in parse_csv(client.get("/token/verdicts.csv").text)] == ["looking_away"]
    cleared_review = edit_review(client, alert, verdict="").json
    assert len(list_alerts(client)) == 2
    edit_review(client, alert | {"review": cleared_review}, verdict="confirmed")
    assert list_alerts(client)[-1] == alert


def test_names_and_notes_stay_text(tmp_path):
    save_drive(
        tmp_path, os.fsdecode(b"=<b>x/caf\xe9.mp4"), create_event(1, longitude_deg=-3.5, latitude_deg=1)
    )
    client = create_client(tmp_path)
    edit_review(client, list_alerts(client)[0], verdict="rejected", note='@SUM(1),"é"\n2')
    (event_row,), (label_row,) = (
        parse_csv(client.get(f"/token/{name}.csv").text) for name in ("events", "verdicts")
    )
    assert event_row["driver"] == label_row["person"] == "'=<b>x"
    assert event_row["note"] == label_row["note"] == '\'@SUM(1),"é"\n2'
    assert event_row["longitude"] == "-3.5"
    for path in "fleet", "driver?name==<b>x", "driver?name=<b>x":
        page = client.get(f"/token/{path}").text
        assert "&lt;b&gt;x" in page and "<b>x" not in page


def test_reassignment_moves_drive_until_cleared(results):
    client = create_client(results)
    drive_id = list_alerts(client)[0]["drive_id"]
    for driver, expected_drivers in (" ann ", ["ann"]), ("", ["ann", "bob"]):
        client.post("/token/api/assignments", json={"drive_ids": [drive_id], "driver": driver})
        assert create_client(results).get("/token/api/alerts").json["drivers"] == expected_drivers


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format_version": 2}', '{"format_version": 1}'])
def test_unreadable_summary_is_reported_and_other_drives_open(results, content):
    (results / "bob/b.mp4.summary.json").write_text(content)
    client = create_client(results)
    assert len(list_alerts(client)) == 2
    assert all(
        "cannot read the results of bob/b.mp4" in client.get(f"/token/{path}").text for path in ("", "fleet")
    )


def test_database_of_other_version_is_refused_and_unchanged(results):
    Fleet(results)
    with closing(sqlite3.connect(path := results / DATABASE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, expected_message in (path.read_bytes(), "format version 2"), (b"x" * 200, "not a database"):
        path.write_bytes(content)
        with pytest.raises(LitefatError, match=expected_message):
            Fleet(results)
        assert path.read_bytes() == content
