"""In `auto` mode, the settings to add to an application as it starts."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping

from mpec.conf import settings, tunable
from mpec.jvm import offline
from mpec.jvm.home import Home
from mpec.jvm.protocol.runs import DescribeLaunch
from mpec.text.terminal import plain
from mpec.tuning.sizing import FIELD_OF_KEY
from mpec.tuning.tuner import NoHistoryError, Tuner

_log = logging.getLogger("mpec")


def tuned_conf(
    conf: Mapping[str, str], launch: str | None = None, too_late: Collection[str] = ()
) -> dict[str, str]:
    """Nothing that goes wrong here stops the application.

    Args:
        conf: what the user has set.
        launch: identifies the script, under which its runs have recorded their name.
        too_late: keys that can no longer take effect.
    """
    try:
        return _tuned_conf(conf, launch, too_late)
    except NoHistoryError:
        return {}
    except Exception as error:
        _log.warning("[mpec] not tuned; the application is unaffected: %s", plain(error))
        return {}
    finally:
        offline.release()


def _tuned_conf(
    conf: Mapping[str, str], launch: str | None, too_late: Collection[str]
) -> dict[str, str]:
    home = Home(settings.HOME.stated(conf))
    # No other setting leaves this process, so no secret does.
    keys = {*tunable.ALL, *(each.key for each in settings.ALL.values()), "spark.app.name"}
    found = home.call(
        DescribeLaunch(conf={key: conf[key] for key in keys & set(conf)}, script=launch)
    )
    application, pinned = found["application"], found["pinned"]
    if application is None:
        return {}
    objective, nodes = settings.OBJECTIVE.stated(conf), settings.NODES.stated(conf)
    tuning = Tuner(application, home).tune(objective, nodes, pinned=pinned)

    fixed = {FIELD_OF_KEY[key] for key in pinned}
    changes = {key: value for key, value in tuning.conf.items() if FIELD_OF_KEY[key] not in fixed}
    for key, value in changes.items():
        reason = tuning.reasons.get(key, tunable.REASON_WHEN_UNCHANGED)
        is_news = (
            key in tuning.reasons
            or conf.get(key, value) != value
            or value != tuning.untuned.get(key)
        )
        if is_news and key in too_late:
            _log.warning(
                "[mpec] too late to set here; pass --conf %s=%s at launch: %s",
                key,
                value,
                plain(reason),
            )
        elif is_news:
            _log.warning("[mpec] tuned %s=%s: %s", key, value, plain(reason))
    return {
        **{key: value for key, value in changes.items() if key not in too_late},
        settings.TUNED.key: tuning.id,
    }
