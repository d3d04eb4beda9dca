"""Making one expert episode. Episodes 0 and 1 of a stream are twins, as are 2 and 3, and so on."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.generate.case import Case
from sandbox.generate.composer import Composer, Rejection
from sandbox.generate.expert import ExpertTemplate
from sandbox.generate.tracked import TemplateBug, Unfit
from sandbox.generate.wording import Dice


@dataclass(kw_only=True)
class ExpertComposer(Composer):
    experts: Sequence[ExpertTemplate]
    first: str
    """The id of the first of the two twins, which decides all that they share."""
    pair: int

    def _attempt(self, attempt: int) -> ScriptedEpisode | None:
        wanted, dice = self.filters, Dice(f"{self.first}/{attempt}")
        fitting = [
            each
            for each in self.experts
            if wanted.template in ("", each.name)
            and wanted.app in ("", *each.apps)
            and wanted.pattern in ("", *each.patterns)
        ]
        if not fitting:
            raise InputError("no expert template passes all of these filters.")
        # Every template comes once before any comes again, so that a short stretch of the stream is balanced.
        lap, place = divmod(self.pair + (attempt // 10 if wanted.turns else 0), len(fitting))
        template = Random(f"{self.suite}/{lap}").sample(fitting, len(fitting))[place]
        now, zone = self._clock(dice, template.apps)
        draft = self._begun(dice, template.apps, now, zone)
        draft.templates, draft.patterns = (template.name,), template.patterns
        case = Case(draft, twin=int(self.id != self.first))
        try:
            template.write(case)
            case.close()
        except Exception as error:
            # Once the two have parted, one could give way where the other does not, and they would be no twins.
            bug = case.twinned or not isinstance(error, Unfit)
            cause = str(error) if isinstance(error, Unfit | TemplateBug | InputError) else repr(error)
            self.rejections.append(Rejection(template.name, f"{cause} ({self.id})", bug))
            return None
        if len(draft.turns) not in wanted.lengths:
            return None
        document = self._document(draft, now, zone) | {"difficulty": "expert"}
        twinned = case.twinned and self.id != self.first and not any(each.fault for each in self.rejections)
        return self._proved(document | ({"twin_of": self.first} if twinned else {}), draft, now)
