"""Reading scenarios, and what a mistake in one says."""

import json

import jsonschema
import pytest

import beamscout
from beamscout.study.planning.plan import Plan
from beamscout.study.planning.resolved import study_record
from beamscout.study.scenario.document import Document
from beamscout.study.scenario.loading import bundled_scenarios, load_scenario

MISTAKES = [
    ("link:\n  snr_bd: 3", "line 3: link.snr_bd: unknown key; did you mean 'snr_db'?"),
    ("trails: 5", "line 2: trails: unknown key; did you mean 'trials'?"),
    ("snr_db: 5", "line 2: snr_db: unknown key; 'snr_db' goes under 'link'"),
    ("trials: 1\ntrials: 2", 'line 3: key "trials" is repeated'),
    ("trials: 0", "line 2: trials: must be greater than or equal to 1"),
    ("trials: true", "line 2: trials: cannot be true"),
    ("budget: {overhead: 1.5}", "line 2: budget.overhead: must be less than or equal to 1"),
    ("budget: {overhead: 0.5, slots: 3}", "line 2: budget: give overhead or slots, not both"),
    ("budget: 0.1", "line 2: budget: must be a mapping with keys such as overhead"),
    ("link: {snr_db: .nan}", "line 2: link.snr_db: must be a finite number"),
    ("ue:\n  spacing: 1\n  antennas: 1000000", "line 4: ue.antennas: 1,000,000 is past the limit"),
    ("ue: {antennas: [4, 0]}", "line 2: ue.antennas: must be a whole number from 1, or [rows"),
    ("ue: {antennas: [4, 4], codebook: {size: 64}}", "size must be [rows, columns]"),
    (
        "ue: {codebook: {size: 9000}}\nbs: {codebook: {size: 9000}}",
        "line 3: bs: the codebooks make",
    ),
    (
        "channel:\n  model: cld",
        "line 3: channel.model: there is no channel model 'cld'; did you mean 'cdl'",
    ),
    (
        "channel:\n  model: cdl\n  profil: A",
        "line 4: channel.profil: unknown key; did you mean 'profile'",
    ),
    ("channel: {model: paths}", "line 2: channel: needs a value for 'file'"),
    ("channel: {model: paths, file: gone.csv}", "line 2: channel.file: there is no file"),
    ("agents:\n  - mf\n  - nfm", "line 4: agents: no agent 'nfm'; did you mean 'nmf'?"),
    (
        "agents:\n  - agent: mf\n    rnak: 2",
        "line 4: agents.rnak: unknown key; did you mean 'rank'",
    ),
    ("agents:\n  - mf\n  - mf", "line 4: agents: 'mf' is listed twice"),
    ("agents: []", "line 2: agents:"),
    ("agents: [gone.py:Mine]", "gone.py: No such file"),
    ("agents: [nowhere.at.all:Mine]", "there is no module 'nowhere.at.all'"),
    ("agents: [correlated_sbl]", "cannot run here: it needs complex samples"),
    ("sweep:\n  link.snr: [1]", "line 3: link.snr: unknown key; did you mean 'snr_db'"),
    ("sweep:\n  budget.overhead:\n    - 0.5\n    - 2", "line 5: budget.overhead: must be less"),
    ("sweep:\n  link.snr_db: 3", "line 3: sweep.link.snr_db: needs a list"),
    ("sweep:\n  link.snr_db: [3, 3]", "3 is listed twice"),
    (
        "sweep:\n  agents.mff.rank: [2]",
        "line 3: agents.mff.rank: write agents.<label>.<option>; did you",
    ),
    ("trials: 1000000000", "5,000,000,000 rows, past the limit"),
    (
        "sweep:\n" + "".join(f"  k{i}: {list(range(10))}\n" for i in range(9)),
        "1,000,000,000 points",
    ),
    (f"trials: 200000\nsweep: {{seed: {list(range(99))}}}", "99,000,000 rows, past the limit"),
    ("trails:", "line 2: trails: unknown key; did you mean 'trials'?"),
    ("ue: {antennas: [true, 2]}", "line 2: ue.antennas: must be a whole number from 1"),
    ("cases: {a: {agents: []}}", "line 2: agents: needs a list of agents"),
    ("cases: {a: {agents: [mf, mf]}}", "line 2: agents: 'mf' is listed twice"),
    ("channel: {model: paths, file: ~no-such-user/a.csv}", "channel.file: there is no file"),
    (r'channel: {model: paths, file: "a\0.csv"}', "line 2: channel.file: cannot hold a NUL"),
    (r'sweep: {bs.codebook.file: ["~\0", b.csv]}', "line 2: bs.codebook.file: cannot hold a NUL"),
    (r'agents: ["a\0.py:Mine"]', "line 2: agents: cannot load"),
    (f"bs: {{codebook: {{file: {'a' * 300}}}}}", "line 2: bs.codebook.file: there is no file"),
    ("channel: {profil: C}\nsweep: {channel.model: [cdl]}", "line 2: channel.profil: unknown key"),
    (
        "sweep:\n  budget.slots: [4]\n  budget.overhead: [0.5]",
        "line 4: sweep.budget.overhead: it replaces 'budget.slots'",
    ),
    ("link:\n\tsnr_db: 3", "line 3: YAML is indented with spaces"),
    ("agents: [mf\ntrials: 3", "line 3: not valid YAML"),
    ("a: &a [*a]", "s.yaml"),
    ("seed: !!python/object/apply:os.getpid []", "line 2: not valid YAML"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[text[:30] for text, _ in MISTAKES])
def test_a_mistake_exits_2_with_its_file_line_and_cause(cli, tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(f"name: s\n{text}\n")
    status, out, error = cli("run", "s.yaml")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert error.startswith("error: s.yaml")
    assert message in error
    assert not (tmp_path / "results").exists()


def test_too_many_pairs_are_the_scenarios_mistake_whatever_its_files_are_called(cli, tmp_path):
    (tmp_path / "pairs").write_text("link,gain_db,ue_azimuth_deg,bs_azimuth_deg\n0,0,5,9\n")
    (tmp_path / "s.yaml").write_text(
        "channel: {model: paths, file: pairs}\n"
        "ue: {codebook: {size: 9000}}\nbs: {codebook: {size: 9000}}"
    )
    assert "s.yaml, line 3: bs: the codebooks make 81,000,000 pairs" in cli("run", "s.yaml")[2]


def test_a_mistake_in_an_override_names_it(cli):
    status, _, error = cli("run", "quickstart", "--set", "link.snrdb=3")
    assert (status, error) == (
        2,
        "error: --set link.snrdb: link.snrdb: unknown key; did you mean 'snr_db'?\n",
    )


def runs(scenario, **overrides):
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return Plan(load_scenario({"agents": ["exhaustive"], **scenario}, overrides)).runs


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(tmp_path):
    file = tmp_path / "s.yaml"
    file.write_bytes(
        b"\xef\xbb\xbf---\r\nbudget: {overhead: 1e-2}\r\n\r\nsweep:\r\nagents: [MF]\r\n"
    )
    [run] = Plan(load_scenario(file)).runs
    assert (run.record.label, run.record.budget_slots) == ("mf", 41)


def test_an_override_wins_over_the_sweep_and_over_the_other_way_to_say_it():
    scenario = {"agents": ["mf"], "sweep": {"link.snr_db": [0, -10], "budget.overhead": [0.1, 0.2]}}
    [run] = runs(scenario, link__snr_db=5, budget__slots=9)
    assert (run.record.swept, run.record.budget_slots) == ({"link.snr_db": 5}, 9)
    [run] = runs({"cases": {"a": {"link": {"snr_db": 3, "subcarriers": 2}}}}, link__snr_db=5)
    assert (run.setup.link.snr_db, run.setup.link.subcarriers) == (5, 2)


def test_an_override_reaches_inside_a_swept_section():
    found = runs({"sweep": {"link": [{"snr_db": 3}, None]}}, link__subcarriers=2)
    assert [(run.setup.link.snr_db, run.setup.link.subcarriers) for run in found] == [
        (3, 2),
        (0, 2),
    ]


def test_an_override_wins_over_an_agents_vary():
    scenario = {"agents": [{"agent": "mf", "vary": {"rank": [1, 2], "budget.slots": [3]}}]}
    [run] = runs(scenario, agents__mf__rank=5)
    assert run.agent.options["rank"] == 5
    found = runs(scenario, agents__mf__rank=5, agents__mf__vary__budget__slots=[6, 7])
    assert [run.record.budget_slots for run in found] == [6, 7]


def test_an_override_of_the_links_key_wins_over_every_vary_of_it():
    scenario = {
        "ue": {"antennas": 4},
        "bs": {"antennas": 40},
        "agents": [{"agent": "mf", "vary": {"budget.slots": [3, 4], "link.snr_db": [5]}}],
        "cases": {"own": None, "other": {"agents.mf.vary": {"budget.slots": [5, 6], "rank": [2]}}},
    }
    for override in ({"budget__slots": 20}, {"budget__overhead": 0.5}):
        assert [run.record.budget_slots for run in runs(scenario, **override)] == [20, 20]
    assert {run.agent.options["rank"] for run in runs(scenario, agents__mf__rank=5)} == {5}
    assert runs(scenario, link={"subcarriers": 8})[0].setup.link.snr_db == 5


def test_null_means_the_default_and_a_quoted_count_is_a_count():
    found = runs({"bs": {"antennas": "8", "codebook": None}}, agents=None, channel__model=None)
    assert [run.record.label for run in found] == ["exhaustive", "mf", "nmf", "mlp", "sbl"]
    assert found[0].setup.ends[1].codebook.size == 8


@pytest.fixture
def measured(tmp_path):
    (tmp_path / "scan.csv").write_text("-80,-70,-75\n-60,-72,-81\n")
    (file := tmp_path / "s.yaml").write_text("channel: {model: measured, file: scan.csv}\n")
    return file


def test_default_agents_are_those_that_can_run(measured, tmp_path):
    def labels(file, overrides=None):
        return [run.record.label for run in Plan(load_scenario(file, overrides)).runs]

    able = ["exhaustive", "mf", "nmf", "mlp"]
    resolved = study_record(Plan(load_scenario(measured, {"agents.mf.rank": 1})), None).scenario
    (tmp_path / "resolved.yaml").write_text(resolved)
    assert labels(measured) == labels(tmp_path / "resolved.yaml") == able
    known = {"channel.known_beams": True, "ue.antennas": 2, "bs.antennas": 3}
    assert labels(measured, known) == [*able, "sbl"]


@pytest.mark.parametrize(
    "asked", [{"agents": ["mf", "sbl"]}, {"agents.sbl.trials": 3}, {"cases.a.agents": ["sbl"]}]
)
def test_an_agent_that_was_asked_for_is_never_left_out(measured, asked):
    with pytest.raises(beamscout.InputError, match="'sbl' cannot run here"):
        Plan(load_scenario(measured, asked))


def test_overriding_the_trials_reaches_agents_that_state_their_own():
    scenario = {"agents": [{"agent": "mf", "trials": 9}], "cases": {"a": {"agents.mf.trials": 8}}}
    assert [run.record.trials for run in runs(scenario) + runs(scenario, trials=2)] == [8, 2]


def test_another_channel_model_drops_the_first_ones_options():
    [run] = runs({"channel": {"paths": 3}}, channel__profile="C", channel__model="cdl")
    assert run.setup.channel.profile == "C"
    [run] = runs({"channel": {"profile": "C"}}, channel__model="cdl")
    assert run.setup.channel.profile == "C"


def test_sweeping_a_key_leaves_its_yaml_alias_alone(tmp_path):
    file = tmp_path / "s.yaml"
    file.write_text(
        "ue: &end {antennas: 4}\nbs: *end\nagents: [exhaustive]\nsweep: {ue.antennas: [8]}"
    )
    assert Plan(load_scenario(file)).runs[0].setup.bs.antennas == 4


def test_cases_linked_keys_and_variants_multiply_in_order():
    found = runs(
        {
            "cases": {"quiet": {"link.snr_db": -5}, "plain": None},
            "sweep": {"ue.antennas, bs.antennas": [[2, [2, 2]], [4, 8]]},
            "agents": [{"agent": "mf", "vary": {"rank": [1, 2], "budget.slots": [3]}, "trials": 7}],
        }
    )
    assert len(found) == 8
    second = found[1].record
    assert second.swept == {"case": "quiet", "ue.antennas": 2, "bs.antennas": "[2, 2]"}
    assert (second.variant, second.trials, second.budget_slots) == ("rank=2, budget.slots=3", 7, 3)
    assert [run.setup.link.snr_db for run in found[::4]] == [-5, 0]


def test_every_bundled_scenario_fits_the_schema_and_plans(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema")[1]))
    for name, file in bundled_scenarios().items():
        validator.validate(Document.read(file).data)
        scenario = load_scenario(name)
        assert scenario.settings.description
        assert Plan(scenario).runs
    assert not validator.is_valid({"link": {"snr_bd": 3}})
    assert not validator.is_valid({"agents": [{"agent": "mf", "rank": 0}]})


def test_bad_input_from_python_is_an_input_error():
    with pytest.raises(beamscout.InputError, match="did you mean 'reference'"):
        beamscout.run("referense")
