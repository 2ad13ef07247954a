from afterword.cli.main import main
from afterword.system.frozen import start

start(main)
