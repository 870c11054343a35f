"""A library of drawn leaves to try the service on. It has a database of its own."""

from pathlib import Path

from app.core.settings import Settings
from app.service.demo_leaves import leaf_jpeg, write_library
from app.service.intake.importer import Report, import_listing
from app.service.intake.sources import open_labelled

PICTURES_PER_SPECIES = 6
SAMPLE_SPECIES = "Drawn star"


def demo_settings(settings: Settings) -> tuple[Settings, Path]:
    """Settings that serve the demo, filled if need be, and a photo that is not in it."""
    folder = settings.data_dir / "demo"
    demo = settings.model_copy(update={"data_dir": folder, "database_url": None})
    pictures, sample = folder / "drawn-leaves", folder / "drawn-leaf.jpg"
    if not (sample.exists() and pictures.exists()):
        write_library(pictures, per_species=PICTURES_PER_SPECIES)
        sample.write_bytes(leaf_jpeg(SAMPLE_SPECIES, PICTURES_PER_SPECIES))
    with open_labelled(pictures) as listing:
        import_listing(demo, listing, Report(), lambda done: None)
    return demo, sample
