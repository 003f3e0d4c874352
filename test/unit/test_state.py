import operator
import pickle

import pytest

from litefat_ros.state import Activity, Alert, Attention, Cause, DriverState, Eyes, Status

MEMBERS = Status.OK, Alert.CRITICAL, Activity.YAWNING, Eyes.CLOSED, Attention.AWAY, Cause.EYES_CLOSED


@pytest.mark.parametrize("member", MEMBERS)
@pytest.mark.parametrize("compare", [operator.eq, operator.ne, operator.ge, lambda a, b: a in (b,)])
def test_comparison_with_a_label_raises_type_error(member, compare):
    for operands in ((member, member.name.lower()), (member.name.lower(), member)):
        with pytest.raises(TypeError, match=type(member).__name__):
            compare(*operands)


def test_comparison_of_causes_with_a_list_raises_type_error():
    with pytest.raises(TypeError, match="as_dict"):
        operator.eq(DriverState().causes, [])


@pytest.mark.parametrize("member", MEMBERS)
def test_members_still_equal_their_message_constants(member):
    assert member == int(member) and member != int(member) + 1 and member in {int(member)}
    assert operator.ne(member, None) and pickle.loads(pickle.dumps(member)) is member
