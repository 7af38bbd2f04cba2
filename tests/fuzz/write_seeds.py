"""Fills a folder with small files for fuzz_bodies to start from."""

import struct
import sys
from pathlib import Path

from snapshot_files import counts_of, gadget4_header, make_bodies, write_gadget, write_tipsy
from test_tables import VARIANTS

NOTES = "# orbis time = 0.5\n# orbis G = 2\n# orbis comoving = 1\n# orbis bodies_of_type_1 = 2\n"
KEYS = "dKpcUnit=1\ndMsolUnit=2\nbComove=1\ndHubble0=3\ndOmega0=1\nbPeriodic=1\ndPeriod=1\n"

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
mixed, pair = make_bodies((1, 2, 0, 0, 1)), make_bodies((0, 2))
write_gadget(folder / "format1", mixed)
write_gadget(folder / "format2", mixed, order=">", tagged=True, real="f8", whole="u8")
write_gadget(folder / "gadget4", mixed, gadget4_header(counts_of(mixed, 7)))
write_tipsy(folder / "native", mixed, "<", padded=False)
for name, ids, parameters in [("keys", b"2\n7\n8\n", KEYS), ("notes", struct.pack(">3i", 2, 7, 8), NOTES)]:
    write_tipsy(folder / name, pair, time=0.5)
    (folder / name).write_bytes(b"@@@@".join([(folder / name).read_bytes(), ids, parameters.encode()]))
(folder / "table").write_text(NOTES + "m x y z\n1 2 3 4\n5 6 7 8\n# orbis end\n")
for name, text in VARIANTS.items():
    (folder / name).write_text(text[:600])
