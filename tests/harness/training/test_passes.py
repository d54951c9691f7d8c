"""However a batch is divided, and whatever memory forces, the step is the same."""

import random

import pytest
from support.needs import needs_model

needs_model()

import torch
from spanref.corpora import SpanrefError
from spanref.harness.models.hardware import device, gpu_count
from spanref.harness.prompting.encoding import Example
from spanref.harness.training import attention, kernels, memory, passes
from spanref.harness.training.packing import fill_rows
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

KIND = torch.device(device()).type
needs_gpu = pytest.mark.skipif(not gpu_count(), reason="it needs a GPU")
needs_cpu = pytest.mark.skipif(gpu_count() > 0, reason="it needs a machine with no GPU")


def assert_same_training(found, expected):
    assert found.losses == pytest.approx(expected.losses, rel=1e-4)
    # Adam makes much of the rounding of a gradient near zero.
    for name, weight in expected.weights.items():
        assert (found.weights[name] - weight).norm() < 0.01 * weight.norm()


def test_rows_are_filled_to_the_budget_with_every_example_once():
    chance = random.Random(0)
    for _ in range(50):
        sizes = [chance.choice([2, 5, 9, 40]) for _ in range(chance.randint(2, 8))]
        examples = [Example([1, 2, 3, n], [n] * (size - 1)) for n, size in enumerate(sizes)]
        rows = fill_rows(examples, 20)
        taught = sorted(label for row in rows for label in row.labels if label >= 0)
        assert taught == [token for example in examples for token in example.target]
        used = sorted(len(row.ids) - 3 for row in rows)
        assert all(len(row.ids) - 3 <= 20 or row.examples == 1 for row in rows)
        assert len(rows) == 1 or used[0] + used[1] > 20


def test_a_long_example_leaves_the_others_packed(train, examples, usual, passes_made, monkeypatch):
    monkeypatch.setitem(passes._TOKENS_A_PASS, KIND, 100)
    assert_same_training(train(), usual)
    assert len(passes_made) == 4
    passes_made.clear()
    long = Example(examples[0].prompt, [7] * 300)
    assert train([long, *examples[:2], examples[3]], epochs=1).examples_a_pass == 3
    assert not any(made.recomputed for made in passes_made)


@pytest.fixture
def run_out(monkeypatch):
    """Makes a backward pass fail after it has added to the gradients."""

    def run_out(fails):
        backward, calls = torch.Tensor.backward, []

        def failing(loss, *arguments, **options):
            backward(loss, *arguments, **options)
            calls.append(loss.item())
            if fails(len(calls)):
                raise torch.OutOfMemoryError("CUDA out of memory.")

        monkeypatch.setattr(torch.Tensor, "backward", failing)

    return run_out


def test_running_out_of_memory_keeps_the_batch(train, passes_made, run_out, caplog):
    # Neither Adam nor clipping may hide a gradient that was counted twice.
    settings = {"optimiser": "sgd", "max_grad_norm": 0, "learning_rate": 0.05}
    expected = train(**settings)
    whole = passes_made[0].tokens
    passes_made.clear()
    run_out(lambda call: call in (1, 3))
    assert_same_training(train(**settings), expected)
    assert [made.recomputed for made in passes_made] == [False] + [True] * (len(passes_made) - 1)
    assert whole > passes_made[1].tokens > passes_made[-1].tokens
    assert caplog.text.count("does not fit in memory") == 2


def test_a_resumed_job_keeps_its_shorter_passes(train, run_out, passes_made, monkeypatch):
    def interrupt(done, *_):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("spanref.harness.training.checkpoints.seconds_between", lambda _: 0)
    run_out(lambda call: call == 1)
    with pytest.raises(KeyboardInterrupt):
        train(on_step=interrupt, resumable=True)
    passes_made.clear()
    train(resumable=True)
    assert len(passes_made) > 1
    assert all(made.recomputed for made in passes_made)


def test_it_fails_only_when_one_example_does_not_fit(train, examples, passes_made, run_out):
    run_out(lambda call: True)
    longest = max(example.length for example in examples)
    with pytest.raises(SpanrefError, match=f"out of memory: one example of {longest} tokens"):
        train()
    assert (passes_made[-1].tokens, passes_made[-1].recomputed) == (longest, True)


@needs_gpu
def test_a_gpu_that_really_runs_out_goes_on(train, monkeypatch, caplog):
    examples = [Example([n, *range(3, 250)], [7] * 700) for n in range(8)]
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    expected, peak = train(examples, batch_size=8), torch.cuda.max_memory_allocated()
    passes.release_memory()
    most = (peak + torch.cuda.memory_allocated()) / 2
    torch.cuda.set_per_process_memory_fraction(most / torch.cuda.mem_get_info()[1])
    try:
        assert_same_training(train(examples, batch_size=8), expected)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "does not fit in memory" in caplog.text


@needs_cpu
def test_a_cpu_decides_from_an_estimate(train, passes_made, monkeypatch):
    footprint = memory.Footprint(kept=1e6, recomputed=1e5, logits=0)
    expected = train(dropout=0.1)
    monkeypatch.setattr(passes, "measure_footprint", lambda *_: footprint)

    def train_in(free):
        passes_made.clear()
        monkeypatch.setattr(passes, "free_bytes", lambda device: free)
        return train(dropout=0.1)

    assert train_in(1e8).file == expected.file
    assert [made.recomputed for made in passes_made] == [True, True]
    assert train_in(1e7).examples_a_pass == 1
    train_in(1e12)
    assert not any(made.recomputed for made in passes_made)
    monkeypatch.setattr(passes, "_MOST_KEPT_ON_A_CPU", 5e7)
    assert train_in(1e12).file == expected.file and all(made.recomputed for made in passes_made)
    with pytest.raises(SpanrefError, match="out of memory: one example"):
        train_in(1e6)
    assert not passes_made


def test_a_job_has_no_more_memory_than_its_cgroup(write, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", write("own", "4:memory:/old\n0::/job/step\n"))
    for group, limit in (("job/step", "max"), ("job", 2000)):
        write(f"{group}/memory.max", f"{limit}\n")
        write(f"{group}/memory.stat", "anon 500\nfile 1400\n")
    assert memory.free_bytes(torch.device("cpu")) == 1500
    write("memory/old/memory.limit_in_bytes", "1000\n")
    write("memory/old/memory.stat", "total_cache 800\ntotal_rss 100\n")
    assert memory.free_bytes(torch.device("cpu")) == 900


def varlen_by_definition(query, key, value, query_starts, key_starts, *_, scale, **options):
    assert options["window_size"] == (-1, 0)
    outputs = []
    for n in range(len(query_starts) - 1):
        q = query[query_starts[n] : query_starts[n + 1]].transpose(0, 1)
        k, v = (t[key_starts[n] : key_starts[n + 1]].transpose(0, 1) for t in (key, value))
        mask = causal_lower_right(q.shape[1], k.shape[1])._materialize()
        outputs.append(scaled_dot_product_attention(q, k, v, mask, scale=scale, enable_gqa=True))
    return torch.cat(outputs, 1).transpose(0, 1)


@pytest.mark.parametrize("prompt_loss", [False, True], ids=["a shared prefix", "none"])
def test_the_fused_kernels_train_as_the_plain_code_does(train, monkeypatch, prompt_loss):
    settings = {"precision": "bfloat16", "prompt_loss": prompt_loss}
    if not gpu_count():
        monkeypatch.setattr(kernels, "_offered", lambda *_, **__: ["attention", "loss"])
        monkeypatch.setattr(attention, "varlen_attn", varlen_by_definition)
    fused = train(**settings)
    monkeypatch.setattr(kernels, "_offered", lambda *_, **__: [])
    assert fused.fused_kernels == ["attention", "loss"]
    assert fused.losses == pytest.approx(train(**settings).losses, rel=0.02)


def test_a_kernel_that_fails_or_disagrees_is_left_out(train, monkeypatch, caplog):
    def seeing_the_future(query, key, value, *_, **options):
        q, k, v = (t.transpose(0, 1) for t in (query, key, value))
        return scaled_dot_product_attention(q, k, v, enable_gqa=True).transpose(0, 1)

    def uncompiled(*_):
        raise RuntimeError("Failed to find C compiler.")

    monkeypatch.setattr(kernels, "_offered", lambda *_, **__: ["attention", "loss"])
    monkeypatch.setattr(attention, "varlen_attn", seeing_the_future)
    monkeypatch.setattr(kernels, "chunked_loss", uncompiled)
    assert train(precision="bfloat16").fused_kernels == []
    assert "attention kernel (it disagrees" in caplog.text
    assert "loss kernel (RuntimeError: Failed to find C compiler.)" in caplog.text
