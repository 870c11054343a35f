"""A library of drawn leaves to try the service on. It has a database of its own."""

from pathlib import Path

from leafid.core.settings import Settings
from leafid.demo.drawings import leaf_jpeg, write_library
from leafid.service.intake.importer import import_listing
from leafid.service.intake.report import ImportReport
from leafid.service.intake.sources import open_labelled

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
        import_listing(demo, listing, ImportReport())
    return demo, sample
