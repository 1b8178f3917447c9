"""Whether the test is independent of the model's training."""

import hashlib
from collections.abc import Sequence
from functools import cache

from acceptance.catalog.film import Film, table_of_films
from acceptance.findings import Code
from acceptance.questions import Question, Topic, correct_a_file
from acceptance.spec import RunSpec
from models.card import ModelCard, Training
from models.common.messages import Message, counted

_TRAINING_IMAGE = Message("is one of the model's training films, and is left out.")
_TRAINING_PATIENT = Message("is of a patient that the model was trained on, and is left out.")


def patient_digest(patient_id: str, salt: str, birth_date: str = "") -> str:
    """Make the digest by which a card or an adaptation can recognise a patient again.

    It is salted, slow, and cut to 20 bits, so that many pairs of ID and birth date share each one.
    A chance match only leaves a film out of a test, which is the safe side.

    Args:
        patient_id: In any letter case.
        salt: Random text that is stored beside the digests.
        birth_date: As the tags give it, if they do.

    Returns:
        Five hexadecimal digits.
    """
    secret = f"{patient_id.casefold()} {birth_date}".encode("utf-8", "replace")
    digest = hashlib.scrypt(secret, salt=salt.encode(), n=2**13, r=8, p=1, dklen=3)
    return digest.hex()[:5]


def identities(film: Film) -> set[tuple[str, str]]:
    """Each of the film's IDs with its birth date, which may be empty."""
    birth_date = film.header.birth_date if film.header else ""
    return {(patient_id, birth_date) for patient_id in film.patient_ids}


def seen_in_training(films: Sequence[Film], training: Training) -> dict[Film, tuple[Code, Message]]:
    """Find the films that a model has seen, and the other films of the same patients.

    Args:
        films: The films of a test, with their patients numbered.
        training: The digests in the model's card, or in an adaptation.

    Returns:
        For each such film that is usable, a finding's code and the reason to leave it out.
    """
    image_digests = set(training.image_digests)
    patients = {film.patient for film in films if film.digest in image_digests}
    patients |= _patients_known_by_id(films, training)
    seen = {}
    for film in films:
        if not film.usable or film.patient not in patients:
            continue
        if film.digest in image_digests:
            seen[film] = (Code.TRAINING_IMAGE, _TRAINING_IMAGE)
        else:
            seen[film] = (Code.TRAINING_PATIENT, _TRAINING_PATIENT)
    return seen


def questions_on_training_patients(
    spec: RunSpec, device: str, films: Sequence[Film], card: ModelCard | None
) -> list[Question]:
    """Ask where a model's training patients could be among the films, and cannot be recognised.

    Args:
        spec: Holds the user's answers.
        device: The device's name.
        films: Its scored films.
        card: The product's card, if it is a model.
    """
    topic = Topic.NEW_PATIENTS
    if card is None or not card.training.has_birth_dates or spec.confirms(topic, device):
        return []
    undated = [film for film in films if not (film.header and film.header.birth_date)]
    if not undated:
        return []
    text = Message(
        "The model knows the patients that it was trained on by their ID and date of birth. That"
        " date is missing on {films}, so they may be other visits of the same patients, on which"
        " the model would look better than it is. Are these other patients?",
        films=counted(len(undated), "film"),
    )
    choices = [
        topic.confirmation(Message("Yes, the model was trained on none of them."), device),
        correct_a_file(Message("I do not know. I will export them with their IDs and dates.")),
    ]
    return [topic.ask(text, choices, device, evidence=table_of_films(undated))]


def _patients_known_by_id(films: Sequence[Film], training: Training) -> set[int]:
    trained_on = set(training.patient_digests)
    if not trained_on:
        return set()

    @cache
    def is_known(patient_id: str, birth_date: str) -> bool:
        return patient_digest(patient_id, training.patient_salt, birth_date) in trained_on

    patients = set()
    for film in films:
        for patient_id, birth_date in identities(film):
            # The films that were trained on may have had no birth date.
            if is_known(patient_id, birth_date) or is_known(patient_id, ""):
                patients.add(film.patient)
    return patients
