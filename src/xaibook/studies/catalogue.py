"""Every study, by name."""

from xaibook.studies import sign_networks

STUDIES = {study.name: study for study in (sign_networks.STUDY,)}
