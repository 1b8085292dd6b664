"""These names have moved to the modules that they are imported from here."""

from .advice import shell_command as shell_command
from .csv_files import csv_text as csv_text
from .decoding import decode_text as decode_text
from .decoding import read_text as read_text
from .paths import exists as exists
from .paths import user_path as user_path
from .writing import write_atomically as write_atomically
