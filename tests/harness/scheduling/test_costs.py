"""What `plan` says that a study will cost."""

import pytest
from spanref.harness import plan, run
from support.needs import needs_model
from support.studies import HALVED, SHORT_STUDY, write_study
from support.sweeps import write_sweep

SITE = "device: {name: Abacus, teraflops: 1.0e-6, gigabytes_a_second: 1.0e-3}\nprecision: float32"


def test_a_sites_peaks_give_an_estimate_that_says_so(tiny_model, write, tmp_path, cli):
    needs_model()
    unshared = SHORT_STUDY | {"training": SHORT_STUDY["training"] | {"batch_size": 1}}
    study, site = write_study(tmp_path, tiny_model, **unshared), write("site.yaml", SITE)
    one, many = (plan(study, out=tmp_path, site=site, devices=n) for n in (1, 99))
    assert [cost[:4] for cost in one.costs] == [
        ("train", "tiny", "estimate", 2),
        ("generate", "tiny", "estimate", 4),
    ]
    assert one.seconds_left == pytest.approx(3600 * one.device_hours)
    assert many.device_hours == one.device_hours
    assert one.seconds_left / 4 < many.seconds_left < one.seconds_left * 0.7
    faster = plan(study, out=tmp_path, site=write("b.yaml", SITE.replace("1.0e-6", "2.0e-6")))
    starts = 2 * 60
    assert one.costs[0][-1] - starts == pytest.approx(2 * (faster.costs[0][-1] - starts))
    said = cli("plan", study, "--out", tmp_path, "--site", site, "--devices", 4).out
    assert "on 4 devices" in said
    assert "is a guess from the peaks" in said


def test_an_instruction_costs_once_a_batch_unless_it_has_a_loss(tiny_model, write, tmp_path):
    needs_model()
    study, site = write_study(tmp_path, tiny_model, **SHORT_STUDY), write("site.yaml", SITE)

    def cost_of_more_words(batch_size, prompt_loss=False):
        training = {"training.batch_size": batch_size, "training.prompt_loss": prompt_loss}
        changes = training | {"tasks.*.development": 0, "generation.max_new_tokens": 8}
        short, long = (
            plan(study, out=tmp_path, site=site, changes=changes | {"prompts.*.system": words})
            for words in ("Sí.", "Sí." * 9)
        )
        return long.costs[0][-1] - short.costs[0][-1]

    alone = cost_of_more_words(1)
    assert alone == pytest.approx(5 * cost_of_more_words(5)) and alone > 0
    assert alone == pytest.approx(cost_of_more_words(5, prompt_loss=True))


@pytest.mark.parametrize(
    ("key", "values"), [("training.batch_size", [1, 4]), ("training.prompt_loss", [False, True])]
)
def test_a_sweep_costs_what_its_cells_do_alone(tiny_model, write, tmp_path, key, values):
    needs_model()
    study, site = write_study(tmp_path, tiny_model, **SHORT_STUDY), write("site.yaml", SITE)

    def training(changes):
        return plan(study, out=tmp_path, site=site, changes=changes).costs[0].device_seconds

    alone = sum(training({key: value}) for value in values)
    assert training({"sweep": {key: values}}) == pytest.approx(alone)


def test_speeds_count_only_on_their_own_device_and_concurrency(tiny_model, write, tmp_path):
    needs_model()
    study = write_study(tmp_path, tiny_model, **SHORT_STUDY | {"formats": "tsv"})
    hardware = run(study, out=tmp_path, workers=0).runs.hardware[0]

    def sources(site, **changes):
        found = plan(study, out=tmp_path, site=site, changes={"seeds": 5, **changes})
        return [cost.speed_from for cost in found.costs]

    same = write("same.yaml", SITE.replace("Abacus", repr(hardware[:8])))
    assert sources(None) == sources(same) == ["stored jobs"] * 2
    assert sources(write("other.yaml", SITE)) == ["estimate"] * 2
    assert sources(same, **{"generation.concurrency": 1}) == ["stored jobs", "estimate"]


def test_more_devices_cannot_shorten_the_rounds_of_a_search(tiny_model, write, tmp_path):
    needs_model()
    study, site = write_study(tmp_path, tiny_model, **HALVED), write("site.yaml", SITE)
    few, many = (plan(study, out=tmp_path, site=site, devices=n) for n in (4, 400))
    assert few.seconds_left == many.seconds_left > 4 * 60


def test_a_server_has_requests_tokens_and_a_price_that_is_in_no_key(write, server, tmp_path, cli):
    pytest.importorskip("openai")
    study, limit = write_sweep(write, server), {"generation.max_new_tokens": 50}
    price = limit | {"models.m.server": {"url": server.url, "price": {"input": 2, "output": 8}}}
    [cost] = plan(study, out=tmp_path, changes=price).servers
    assert cost.price == pytest.approx((2 * cost.prompts + 8 * cost.expected_output) / 1e6)
    assert cost.price_at_the_limit == pytest.approx((2 * cost.prompts + 8 * 50 * 24) / 1e6)
    assert "not stated" in cli("plan", study, "--out", tmp_path).out
    run(study, out=tmp_path, changes=limit)
    sent = "".join(own["content"] for request in server.requests for own in request["messages"])
    assert cost.requests == len(server.requests)
    assert cost.prompts == pytest.approx(len(sent.encode()) / 4, abs=2)
    after = plan(study, out=tmp_path, changes=price)
    assert (set(after.states.values()), after.servers) == ({"stored"}, ())
