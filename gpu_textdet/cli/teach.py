"""`gpu-textdet teach`."""

from pathlib import Path
from typing import Annotated

import typer

from gpu_textdet.cli.console import say
from gpu_textdet.errors import InputError


def teach(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the new glyph index goes.")],
    font: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A font. May be repeated.")] = None,
    characters: Annotated[str, typer.Option(metavar="CHARS", help="The characters to take from the fonts.")] = "",
    crops: Annotated[
        list[Path] | None, typer.Option(metavar="DIR|ZIP", help="Crops with a labels.csv. May be repeated.")
    ] = None,
    alone: Annotated[bool, typer.Option("--alone", help="Leave out the letters that the index had.")] = False,
    weights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add to the index here, not to the shipped one.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the index in the output folder.")] = False,
) -> None:
    """Teach the EMD readers a new alphabet, font or symbol. Use the result with `read --weights DIR`."""
    from gpu_textdet.models.glyph_index import GlyphIndex
    from gpu_textdet.training import teach as teaching

    if (output / f"{GlyphIndex.NAME}.safetensors").exists() and not overwrite:
        raise InputError(f"{output} already has a glyph index; add --overwrite, and --weights {output} to add to it")
    index = teaching.teach(
        GlyphIndex.load(weights), fonts=font or (), characters=characters, crops=crops or (), alone=alone
    )
    added = index.provenance["taught"][-1]["glyphs"]
    say(f"Added {added} glyphs; {index.save(output)} now knows {len(index.alphabet)} characters")
