import pytest

from afterword.domain.errors import SettingsError, UsageError
from afterword.system.options import KEEP_CONVERSATIONS, QUIET_SECONDS, SCAN_SECONDS
from afterword.system.settings import Settings, find_option
from tests.support.systems import link


@pytest.fixture
def settings(tmp_path):
    return Settings(tmp_path / "settings.toml")


def test_a_change_keeps_the_other_lines_and_comments(settings):
    settings.path.write_text("# mine\n[capture]\nscan_seconds = 5  # quick\n")
    settings.set(KEEP_CONVERSATIONS, False)
    settings.set(QUIET_SECONDS, 0)
    assert "scan_seconds = 5  # quick" in settings.path.read_text()
    assert "# mine" in settings.path.read_text()
    again = Settings(settings.path)
    assert (again.get(KEEP_CONVERSATIONS), again.get(QUIET_SECONDS), again.get(SCAN_SECONDS)) == (False, 0, 5)


def test_a_linked_file_stays_linked(settings, tmp_path):
    (tmp_path / "dotfiles.toml").write_text("# mine\n")
    link(settings.path, tmp_path / "dotfiles.toml")
    settings.set(QUIET_SECONDS, 7)
    assert "= 7" in (tmp_path / "dotfiles.toml").read_text()


def test_another_process_is_noticed(settings):
    assert settings.get(KEEP_CONVERSATIONS) is True
    Settings(settings.path).set(KEEP_CONVERSATIONS, False)
    assert settings.get(KEEP_CONVERSATIONS) is False


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_is_read(settings, encoding):
    settings.path.write_bytes("keep_conversations = false\r\n".encode(encoding))
    assert settings.get(KEEP_CONVERSATIONS) is False


def test_a_bad_value_is_refused_rather_than_defaulted_and_can_be_repaired(settings):
    settings.path.write_text('keep_conversations = "no"\n')
    with pytest.raises(SettingsError, match="true or false"):
        settings.get(KEEP_CONVERSATIONS)
    settings.set(KEEP_CONVERSATIONS, False)
    assert settings.faults() == []


def test_a_damaged_file_is_named_and_left_alone(settings):
    settings.path.write_text("keep_conversations = \n")
    with pytest.raises(SettingsError, match="line 1"):
        settings.set(SCAN_SECONDS, 3)
    assert settings.path.read_text() == "keep_conversations = \n"


def test_a_misspelt_key_is_reported_with_the_right_one(settings):
    settings.path.write_text("keep_conversation = false\n")
    assert [fault.action for fault in settings.faults()] == ["Did you mean keep_conversations?"]
    with pytest.raises(UsageError, match="no setting"):
        find_option("colour")


@pytest.mark.parametrize("value", [0, True, "5", 10**9])
def test_values_outside_the_type_or_bounds_are_refused(settings, value):
    with pytest.raises(UsageError, match="whole number from 1"):
        settings.set(SCAN_SECONDS, value)
    assert not settings.path.exists()


@pytest.mark.parametrize("text", ["keep_conversation", "keep-conversations", "[recall]\nkeep_conversations"])
def test_a_misspelt_or_misplaced_key_does_not_leave_the_default(settings, text):
    settings.path.write_text(f"{text} = false\n")
    with pytest.raises(SettingsError, match="keep_conversations"):
        settings.get(KEEP_CONVERSATIONS)
    assert settings.get(SCAN_SECONDS) == SCAN_SECONDS.default
    settings.set(KEEP_CONVERSATIONS, False)
    assert settings.get(KEEP_CONVERSATIONS) is False


def test_a_link_whose_file_is_away_does_not_leave_the_defaults(settings, tmp_path):
    link(settings.path, tmp_path / "dotfiles" / "afterword.toml")
    with pytest.raises(SettingsError, match="cannot be read"):
        settings.get(KEEP_CONVERSATIONS)
