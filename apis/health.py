"""Daily measurements and goals, workouts and medication."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field, StringConstraints

from sandbox import App, Day, Id, Key, Moment, Page, PageNumber, Ref, Row, Single, Table, ToolError, paged, tool
from sandbox.apis._text import folded

Metric = Literal["steps", "water", "sleep", "weight"]
Unit = Literal["steps", "ml", "l", "fl_oz", "hours", "minutes", "kg", "lb"]
Activity = Literal["walk", "run", "cycle", "swim", "yoga", "strength", "other"]
DoseUnit = Literal["mg", "mcg", "ml", "IU"]
Amount = Annotated[float, Field(ge=0, le=200_000)]
DoseSize = Annotated[float, Field(gt=0, le=100_000)]
PerDay = Annotated[int, Field(ge=1, le=24)]
_LONGEST_SUMMARY = 92


class _Scale(NamedTuple):
    """How a metric is stored: its decimal places, the most that is believable, and its units with the stored first."""

    places: int
    most: float
    units: tuple[tuple[Unit, float], ...]

    @classmethod
    def of(cls, metric: Metric) -> "_Scale":
        match metric:
            case "steps":
                return cls(places=0, most=200_000, units=(("steps", 1),))
            case "water":
                return cls(places=2, most=20_000, units=(("ml", 1), ("l", 1000), ("fl_oz", 29.57)))
            case "sleep":
                return cls(places=2, most=24, units=(("hours", 1), ("minutes", 1 / 60)))
            case "weight":
                return cls(places=2, most=500, units=(("kg", 1), ("lb", 0.45359237)))

    def factor(self, unit: Unit) -> float:
        for known, factor in self.units:
            if known == unit:
                return factor
        raise ToolError(f"For this metric, `unit` must be {' or '.join(known for known, _ in self.units)}.")

    def stored(self, amount: float) -> float | None:
        if amount > self.most:
            raise ToolError(f"That is over the limit of {self.most:,g} {self.units[0][0]}. Check `amount` and `unit`.")
        return round(amount, self.places) or None

    def shown(self, amount: float | None, unit: Unit) -> float | None:
        if amount is None:
            return None
        value = round(amount / self.factor(unit), 2 if unit in ("hours", "l") else 1 if unit in ("kg", "lb") else 0)
        return int(value) if value.is_integer() else value


class Measures(Row):
    """Steps, millilitres of water, hours of sleep and kilograms."""

    steps: Amount | None = None
    water: Amount | None = None
    sleep: Amount | None = None
    weight: Amount | None = None


class DayLog(Measures):
    """One row of totals a day, so that two glasses logged together or apart come to the same state."""

    day: Annotated[Key, AfterValidator(lambda day: date.fromisoformat(day).isoformat())]


class Workout(Row):
    id: Id
    day: Day
    activity: Activity
    minutes: int
    km: float | None = None


class Medication(Row):
    id: Id
    name: str
    dose: DoseSize
    unit: DoseUnit = "mg"
    per_day: PerDay = 1
    active: bool = True


class Dose(Row):
    id: Id
    medication_id: Ref[Medication]
    taken: Moment


class Health(App):
    name = "health"
    days: Table[DayLog]
    goals: Single[Measures]
    workouts: Table[Workout]
    medications: Table[Medication]
    doses: Table[Dose]

    @tool
    def log_health_metric(
        self, metric: Metric, amount: Amount, unit: Unit, day: Day | None = None, replace: bool = False
    ) -> dict[str, Any]:
        """Add steps, water or sleep to a day's total, or record that day's weight.

        Args:
            metric: What was measured.
            amount: How much.
            unit: The unit of `amount`. Give the user's own, and it is converted.
            day: The date. Leave out for today. A night's sleep belongs to the day of waking.
            replace: Make `amount` the day's whole total, to correct it. With an amount of 0 this clears it.
        """
        scale, key = _Scale.of(metric), self._not_future(day).isoformat()
        if not amount and not replace:
            raise ToolError("`amount` must be more than 0. To clear a day's total, set `replace` as well.")
        log = self.days.get(key) or self.days.add(day=key)
        before = 0 if replace or metric == "weight" else getattr(log, metric) or 0
        total = scale.stored(before + amount * scale.factor(unit))
        if self.days.update(key, **{metric: total}) == DayLog(day=key):
            self.days.remove(key)
        goal = scale.shown(getattr(self.goals.row, metric), unit)
        return {"day": key, "metric": metric, "total": scale.shown(total, unit), "goal": goal, "unit": unit}

    @tool
    def set_health_goal(self, metric: Metric, amount: Amount, unit: Unit) -> dict[str, Any]:
        """Set the daily goal for steps, water or sleep, or the target weight.

        Args:
            metric: What the goal is for.
            amount: The goal. 0 removes it.
            unit: The unit of `amount`.
        """
        scale = _Scale.of(metric)
        goal = scale.stored(amount * scale.factor(unit))
        self.goals.update(**{metric: goal})
        return {"metric": metric, "goal": scale.shown(goal, unit), "unit": unit}

    @tool(read_only=True)
    def get_health_summary(
        self, metric: Metric, start: Day | None = None, end: Day | None = None, unit: Unit | None = None
    ) -> dict[str, Any]:
        """Show a metric day by day, with its goal, total and average. Days with nothing logged do not count.

        Args:
            metric: What to show.
            start: The first date. Leave out for the seven days up to `end`.
            end: The last date. Leave out for today.
            unit: The unit to show. Leave out for steps, ml, hours or kg.
        """
        end = end or self.now.date()
        start = start or end - timedelta(days=6)
        if not 0 <= (end - start).days < _LONGEST_SUMMARY:
            raise ToolError(f"`start` must be on or before `end`, and a summary spans at most {_LONGEST_SUMMARY} days.")
        scale, goal = _Scale.of(metric), getattr(self.goals.row, metric)
        unit = unit or scale.units[0][0]
        scale.factor(unit)
        logs = (self.days.get(str(start + timedelta(days=ahead))) for ahead in range((end - start).days + 1))
        values = {log.day: value for log in logs if log and (value := getattr(log, metric)) is not None}
        total = sum(values.values())
        summary = {
            "unit": unit,
            "days": [{"day": day, "amount": scale.shown(value, unit)} for day, value in values.items()],
            "average": scale.shown(total / len(values), unit) if values else None,
            "goal": scale.shown(goal, unit),
        }
        if metric == "weight":
            return summary
        reached = sum(value >= goal for value in values.values()) if goal else None
        return summary | {"total": scale.shown(total, unit), "days_at_goal": reached}

    @tool
    def log_workout(
        self,
        activity: Activity,
        minutes: Annotated[int, Field(ge=1, le=1440)],
        day: Day | None = None,
        km: Annotated[float, Field(ge=0, le=1000)] | None = None,
    ) -> Workout:
        """Record a workout.

        Args:
            activity: The kind of exercise.
            minutes: How long it lasted.
            day: The date. Leave out for today.
            km: The distance in kilometres, if the user gave one. It is kept to one decimal place.
        """
        km = round(km or 0, 1) or None
        return self.workouts.add(day=self._not_future(day), activity=activity, minutes=minutes, km=km)

    @tool(read_only=True)
    def list_workouts(
        self, activity: Activity | None = None, start: Day | None = None, end: Day | None = None, page: PageNumber = 1
    ) -> dict[str, Any]:
        """List workouts, the latest first, with the minutes and distance of all that match.

        Args:
            activity: Only this kind of exercise.
            start: Only on or after this date.
            end: Only on or before this date.
        """
        workouts = self.workouts.where(activity=activity) if activity else self.workouts
        found = [workout for workout in workouts if (start or date.min) <= workout.day <= (end or date.max)]
        found.sort(key=lambda workout: (workout.day, workout.activity, workout.minutes), reverse=True)
        minutes, km = sum(workout.minutes for workout in found), sum(workout.km or 0 for workout in found)
        return {**paged(found, page), "total_minutes": minutes, "total_km": round(km, 1)}

    @tool(read_only=True)
    def list_medications(self, page: PageNumber = 1) -> Page[dict[str, Any]]:
        """List current and stopped medications, each with the number of doses taken today and its latest doses."""
        found = paged(sorted(self.medications, key=lambda each: (not each.active, each.name)), page)
        return {**found, "items": [self._with_doses(medication) for medication in found["items"]]}

    @tool
    def save_medication(
        self,
        name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)],
        dose: DoseSize | None = None,
        unit: DoseUnit | None = None,
        per_day: PerDay | None = None,
        active: bool | None = None,
    ) -> Medication:
        """Add a medication, or change, stop or restart the one with this name. A new one needs all but `active`.

        Args:
            name: The medication's name, without the dose.
            dose: The size of one dose.
            unit: The unit of `dose`.
            per_day: How many doses a day are prescribed, or the most that are allowed.
            active: False stops it and keeps its history.
        """
        given = {"dose": dose, "unit": unit, "per_day": per_day, "active": active}
        given = {field: value for field, value in given.items() if value is not None}
        for medication in self.medications:
            if folded(medication.name) == folded(name):
                return self.medications.update(medication.id, **given)
        if not (dose and unit and per_day):
            raise ToolError(f'"{name}" is not in `list_medications`. To add it, give `dose`, `unit` and `per_day`.')
        return self.medications.add(name=name, **given)

    @tool
    def log_medication_dose(self, medication_id: str, taken: Moment | None = None) -> dict[str, Any]:
        """Record that one dose was taken.

        Args:
            medication_id: The medication's id, from `list_medications`.
            taken: The local date and time. Leave out for now.
        """
        medication, taken = self.medications.require(medication_id), taken or self.now
        if not medication.active:
            raise ToolError(f"{medication.name} was stopped. If it is being taken again, use `save_medication` first.")
        if taken > self.now:
            raise ToolError(f"`taken` is in the future: it is now {self.now:%Y-%m-%dT%H:%M}.")
        earlier = [dose.taken for dose in self.doses.where(medication_id=medication_id)]
        if taken in earlier:
            raise ToolError(f"A dose of {medication.name} is already recorded at that time.")
        count = 1 + sum(moment.date() == taken.date() for moment in earlier)
        shown = self.doses.add(medication_id=medication_id, taken=taken).model_dump() | {"doses_that_day": count}
        if count > medication.per_day:
            shown["warning"] = f"That is more than the {medication.per_day} a day set for {medication.name}."
        return shown

    @tool
    def delete_health_record(self, record_id: str) -> dict[str, Any]:
        """Delete a workout or a dose that was recorded by mistake.

        Args:
            record_id: A workout's id from `list_workouts`, or a dose's id from `list_medications`.
        """
        for table in (self.workouts, self.doses):
            if record_id in table:
                return {"deleted": table.remove(record_id)}
        raise ToolError(
            f'No workout or dose has the id "{record_id[:100]}". See `list_workouts` or `list_medications`.'
        )

    def _not_future(self, day: date | None) -> date:
        if day and day > self.now.date():
            raise ToolError(f"`day` is in the future: today is {self.now.date()}.")
        return day or self.now.date()

    def _with_doses(self, medication: Medication) -> dict[str, Any]:
        doses = sorted(self.doses.where(medication_id=medication.id), key=lambda dose: dose.taken, reverse=True)
        return medication.model_dump() | {
            "taken_today": sum(dose.taken.date() == self.now.date() for dose in doses),
            "latest_doses": [{"id": dose.id, "taken": dose.taken} for dose in doses[:7]],
        }
