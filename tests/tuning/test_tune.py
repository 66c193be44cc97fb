import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import logs
from mpec.history.analysis import analyze
from mpec.jvm.home import Home
from mpec.jvm.protocol.runs import ListPastRuns
from mpec.launch.submission import Submission
from mpec.tuning.nodes import capacity, parse_nodes
from mpec.tuning.past import Past
from mpec.tuning.tuner import Tuner
from support import APPS, mpec_lines, recorded_runs, report, run

MEMORY, PARALLELISM = "spark.executor.memory", "spark.default.parallelism"
OVER_SPLIT = {"conf": {PARALLELISM: 900}}
SPILLING = [[(2000, {"Disk Bytes Spilled": 10**8})] * 16]


@pytest.fixture
def ran(tmp_path, monkeypatch):
    """Adds a made-up run to the history."""
    monkeypatch.setenv("MPEC_HOME", str(tmp_path))
    return lambda *stages, **options: analyze(
        str(logs.write(tmp_path / "log", *stages, **options)), save=True
    )


def tune(**options):
    return Tuner("job", Home()).tune(**options)


def tuned(conf):
    return {**conf, "spark.mpec.tuned": "yes"}


def test_one_run_is_enough_for_the_rules(ran, cli):
    ran([[20] * 900], **OVER_SPLIT)
    found = json.loads(cli("tune", "job", "--json")[1])
    assert found["conf"][PARALLELISM] == "8" and "too-many-tasks" in found["reasons"][PARALLELISM]
    assert "it has 'job'" in cli("tune", "other")[2]


def test_time_takes_the_nodes_and_cost_gives_them_back(ran):
    ran([[10_000] * 64], idle_ms=60_000)

    def cores(conf):
        return int(conf["spark.executor.instances"]) * int(conf["spark.executor.cores"])

    assert (
        cores(tune(objective="cost", nodes="8x4x16g").conf) < 8 < cores(tune(objective="time").conf)
    )


def test_a_starved_run_gets_cores_and_the_tasks_to_fill_them(ran):
    ran([[60_000]], {PARALLELISM: 1}, executors=1, cores=1)
    conf = tune(nodes="2x1x8g").conf
    assert (conf["spark.executor.instances"], conf[PARALLELISM]) == ("2", "2")


def test_executors_pack_onto_the_smallest_node_with_their_python_memory(ran):
    ran(
        SPILLING,
        {MEMORY: "12g", "spark.executor.pyspark.memory": "2g", "spark.executor.instances": 29},
    )
    conf = tune(nodes="4x16x64g,2x4x12g").conf
    heap = int(conf[MEMORY][:-1]) * (1024 if conf[MEMORY].endswith("g") else 1)
    held = capacity(
        parse_nodes("4x16x64g,2x4x12g"), int(conf["spark.executor.cores"]), int(heap * 1.1) + 2048
    )
    assert 0 < int(conf["spark.executor.instances"]) <= held


@pytest.mark.parametrize("outcome", [{"idle_ms": 50_000}, {"ended": False}])
def test_a_change_that_hurt_is_rolled_back_for_good(ran, outcome):
    ran(SPILLING)
    trial = tune().conf
    assert trial[MEMORY] == "2g"
    ran(SPILLING, tuned(trial), **outcome)
    for _ in range(3):
        conf = tune().conf
        assert conf[MEMORY] != "2g"
        ran(SPILLING, tuned(conf))


@pytest.mark.parametrize(("ms", "kept_mib"), [(9_500, 1024), (7_000, 1536)])
def test_a_trial_of_more_memory_stays_only_for_a_clear_gain(ran, ms, kept_mib):
    ran([[10_000] * 8], {MEMORY: "1g"})
    ran([[ms] * 8], tuned({MEMORY: "1536m"}))
    runs = Home().call(ListPastRuns(application="job"))
    assert Past(runs["applications"], "time", None).best.sizing.heap_mib == kept_mib


def test_a_larger_input_gets_more_partitions(ran):
    ran([[(2000, {"Input Metrics": {"Bytes Read": 10**8}})] * 16], {PARALLELISM: 16})
    assert tune(data_bytes=64 * 10**8).conf[PARALLELISM] == "64"


def test_submit_keeps_what_the_user_set_unless_allowed(ran, caplog):
    ran([[20] * 900] * 3 + SPILLING, **OVER_SPLIT)
    words = ["--name", "job", "--executor-memory", "1g", "--conf", "spark.mpec.mode=auto"]
    kept = Submission([*words, "app.py"]).command()
    assert f"{PARALLELISM}=8" in kept and "--executor-memory" in kept
    assert f"tuned {PARALLELISM}=8: stages run as many tiny tasks" in caplog.text
    allowed = Submission(
        [*words, "--conf", f"spark.mpec.tune.override={MEMORY}", "app.py"]
    ).command()
    assert f"{MEMORY}=2g" in allowed and "--executor-memory" not in allowed
    assert not any(PARALLELISM in word for word in Submission([*words[:4], "app.py"]).command())


def test_the_history_is_bounded_and_survives_writers_and_damage(ran, tmp_path):
    files = [str(logs.write(tmp_path / f"log{at}", [[100]])) for at in range(60)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda file: analyze(file, save=True), files))
    ran([[100]])
    assert len(recorded_runs(tmp_path)) == 50
    max(tmp_path.glob("history/*/*.json")).write_text('{"version": 1, "appl')
    found = tune()
    assert found.runs == 49 and "passed over" in found.assumptions[-1]


@pytest.mark.slow
def test_the_plugin_and_configure_apply_the_settings(ran, tmp_path):
    ran([[20] * 900], {"spark.master": "local[2]", PARALLELISM: 900}, executors=1, cores=2)
    assert tune().conf[PARALLELISM] == "2"
    file = next(tmp_path.glob("tuned/*.json"))
    stored = json.loads(file.read_text())
    file.write_text(json.dumps({**stored, "conf": {PARALLELISM: "7", "spark.driver.memory": "3g"}}))

    app = run([sys.executable, APPS / "tuned.py"], cwd=tmp_path, MPEC_HOME=tmp_path)
    found, lines = report(app), "\n".join(mpec_lines(app))
    assert found["parallelism"] == {"plugin": 7, "pinned": 5, "after a failure": 2}
    assert f"tuned {PARALLELISM}=7" in lines and "at launch: --conf spark.driver.memory=3g" in lines
    assert "rolled back" in lines
    assert found["configure"] == json.loads(file.read_text())["id"]
    assert "could not" not in lines
