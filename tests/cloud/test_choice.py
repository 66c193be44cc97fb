import json
from importlib import resources
from zipfile import ZipFile

import pytest

import mpec
from mpec.cloud.catalog import read_catalog
from support import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::mpec.MpecWarning")
PRODUCT = ("40000x8000", "8000x40000")
CATALOG = """Name;vCPUs;memory_gib;cpu_mhz;usd_per_hour;spot_usd_per_hour
tiny;2;1;3000;0,001;
slow;8;64;2000;0,4;0,1
fast;8;64;4000;1,2;
unpriced;64;512;4000;;
"""


@pytest.fixture
def catalog(tmp_path):
    (tmp_path / "machines.csv").write_text(CATALOG)
    return tmp_path / "machines.csv"


def test_the_front_trades_time_for_cost(catalog):
    choice = mpec.choose_cluster(*PRODUCT, catalog=catalog, max_count=8)
    assert {each.instance for each in choice.front} == {"slow", "fast"}
    assert (choice.best, choice.best.market) == (choice.front[0], "spot")
    assert choice.best.usd == pytest.approx(0.1 * choice.best.count * choice.best.seconds / 3600)
    for cheaper, dearer in zip(choice.front, choice.front[1:], strict=False):
        assert cheaper.usd <= dearer.usd and cheaper.seconds > dearer.seconds

    middle = choice.front[2]
    for limit in ({"deadline": middle.seconds * 1.001}, {"budget": middle.usd * 1.001}):
        assert mpec.choose_cluster(*PRODUCT, catalog=catalog, max_count=8, **limit).best == middle


def test_limits_that_nothing_meets_are_said_so(cli):
    status, printed, _ = cli("cluster", *PRODUCT, "--deadline", "1ms")
    assert status == 1 and "No cluster is within" in printed and "August 2019" in printed
    assert "fits no cluster" in cli("cluster", "5mx5k", "5kx2m")[1]
    assert cli("cluster", "10x20", "30x10")[0] == 2


def test_a_calibrated_type_is_marked(cli, catalog, tmp_path, spark):
    jar = ZipFile(resources.files("mpec") / "jars" / "mpec-spark4.jar")
    site = {"master": "yarn", "cpu": "other", "instance_type": "fast"}
    (tmp_path / "models").mkdir()
    model = {**json.loads(jar.read("mpec/embedded.json")), "site": site}
    (tmp_path / "models" / "fast.json").write_text(json.dumps(model))
    (tmp_path / "only.csv").write_text(CATALOG.replace("slow;8;64", "slow;8;1"))
    spark.conf.set("spark.mpec.home", str(tmp_path))
    try:
        found = json.loads(
            cli("cluster", *PRODUCT, "--catalog", tmp_path / "only.csv", "--json")[1]
        )
    finally:
        spark.conf.unset("spark.mpec.home")
    assert {(each["instance"], each["basis"]) for each in found["front"]} == {
        ("fast", "calibrated")
    }


@needs_data
def test_the_public_catalogue_reads():
    offers = {offer.name: offer for offer in read_catalog(DATA / "instances" / "aws.csv")}
    assert len(offers) > 1300 and offers["r4.2xlarge"].usd_per_hour == 0.532
