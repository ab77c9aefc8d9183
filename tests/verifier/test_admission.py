"""Nobody who is kept out gets in under another name. On synthetic voices."""

from dataclasses import replace

import numpy as np
import pytest

from edge_sv.bundle import Member, read_bundle, write_bundle
from edge_sv.door.challenges import Challenge
from edge_sv.door.verdicts import FAILED_ANSWERS, judge
from edge_sv.errors import EdgeSvError
from edge_sv.models.embedder import Description, Network
from edge_sv.speaker.identity import Voiceprint
from edge_sv.speaker.threshold import household_threshold
from edge_sv.verifier import Reason, Verifier
from tests.support import demo
from tests.support.released import unpack_version_1


def without(bundle, name):
    gone = bundle.find(name)
    return replace(
        bundle,
        members=tuple(member for member in bundle.members if member is not gone),
        removed=(gone.identity,),
        voiceprints={gone.identity: Voiceprint.of(bundle.models, gone.voice)},
    )


def with_ana_twice(two_people=False):
    """The first name scores a little higher, so barring the second tests more than the best."""
    ana, ben = demo.bundle().members
    anna = Member("anna", replace(ana.voice, subbands=ana.voice.subbands // 2))
    ana = replace(ana, distinct_from=(anna.identity,) if two_people else ())
    return replace(demo.bundle(), members=(ana, ben, anna))


def logged(bundle, decision, revoked=None):
    members = {member.name: member for member in bundle.members if member.name != revoked}
    return judge(decision, Challenge(), members, None)


def test_a_removed_member_does_not_get_in_as_the_next_best(tmp_path):
    write_bundle(tmp_path / "lax", without(replace(demo.bundle(), threshold=-1e3), "ana"))
    bundle = read_bundle(tmp_path / "lax")
    decision = Verifier(bundle).verify(demo.sentence("ana", 2))
    assert (decision.reason, list(decision.scores)) == (Reason.removed_voice, ["ben"])
    assert logged(bundle, decision).reason == "revoked"
    assert "revoked" in FAILED_ANSWERS
    for method in ("door", "mlr"):
        assert Verifier(bundle, method=method).verify(demo.sentence("ben", 2)).user == "ben"


@pytest.mark.parametrize("name", ["ana", "anna"])
def test_barring_either_of_two_spellings_bars_the_person(name):
    bundle, speech = with_ana_twice(), demo.sentence("ana", 2)
    assert Verifier(bundle).verify(speech).accepted
    assert Verifier(without(bundle, name)).verify(speech).reason is Reason.removed_voice
    decision = Verifier(bundle).verify(speech, users={"ana", "anna", "ben"} - {name})
    assert (decision.accepted, decision.barred) == (False, name)
    assert logged(bundle, decision, revoked=name).reason == "revoked"


def test_the_owner_may_say_that_they_are_two_people():
    verifier = Verifier(with_ana_twice(two_people=True))
    assert verifier.verify(demo.sentence("ana", 2), users=["ana"]).user == "ana"


def test_a_voiceprint_that_cannot_be_scored_is_refused(tmp_path):
    bundle = without(demo.bundle(), "ana")
    ((identity, voiceprint),) = bundle.voiceprints.items()
    cut = {identity: replace(voiceprint, marginal=voiceprint.marginal[:1])}
    write_bundle(tmp_path / "cut", replace(bundle, voiceprints=cut))
    with pytest.raises(EdgeSvError, match="voiceprint"):
        read_bundle(tmp_path / "cut")


def test_a_format_1_bundle_gets_the_threshold_of_its_members_and_the_removed(tmp_path):
    bundle = read_bundle(unpack_version_1(tmp_path) / "door.bundle")
    assert bundle.threshold == household_threshold(3, bundle.false_accept_rate)


@pytest.mark.parametrize(("own_threshold", "suits"), [(None, True), (0.5, False)])
def test_a_voiceprint_outlives_a_new_conversion_and_no_other_network(own_threshold, suits):
    description = Description(name="any", size=192, threshold=own_threshold)
    before, after = (
        replace(demo.bundle().models, network=Network(tflite, description))
        for tflite in (b"before", b"after")
    )
    voice = replace(demo.bundle().members[0].voice, embedding=np.ones(192, np.float32))
    assert Voiceprint.of(before, voice).suits(after) is suits
