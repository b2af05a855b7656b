"""Every listed language on clean text that nothing was tuned to: the sentences in Django's translations.

Usage: python benchmarks/languages.py DJANGO_PACKAGE_FOLDER
"""

import gettext
import re
import sys
from pathlib import Path

import minsum
from measuring import verdict
from text_noise import damage, errors_removed

LOCALES = {"zh": ("zh_Hans", "zh_Hant"), "sh": ("hr", "sr_Latn", "sr"), "en": ("en_GB", "en_AU"), "pt": ("pt", "pt_BR")}


def sentences(folder: Path, language: str) -> list[str]:
    found = set()
    for locale in LOCALES.get(language, (language,)):
        for path in folder.glob(f"**/{locale}/LC_MESSAGES/*.mo"):
            with path.open("rb") as file:
                messages = gettext.GNUTranslations(file)._catalog.values()
            found |= {each for each in messages if len(each.encode()) > 30 and not re.search(r"[%{<\n]", each)}
    return sorted(found)


for code, name in minsum.LANGUAGES.items():
    if not (clean := sentences(Path(sys.argv[1]), code)):
        print(f"{name:15} no text")
        continue
    noisy = [minsum.corrupt(line, minsum.TextModel.of(code), 0.05, seed) for seed, line in enumerate(clean)]
    kept, mended = ([minsum.denoise(line, code).text for line in lines] for lines in (clean, noisy))
    harm = damage(kept, clean)
    print(
        f"{name:15} {sum(map(len, clean)):7,} characters   removed {errors_removed(mended, noisy, clean):4.0%}",
        f"  damage {harm:.3%} {verdict(harm <= 0.002, '0.2%')}",
        flush=True,
    )
