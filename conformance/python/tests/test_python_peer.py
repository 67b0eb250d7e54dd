"""Runs every test in this folder."""

import sys
import unittest
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder.parent))
    suite = unittest.defaultTestLoader.discover(str(folder))
    sys.exit(not unittest.TextTestRunner().run(suite).wasSuccessful())
