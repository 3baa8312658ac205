from rankcast.cli.main import main

main(prog_name="rankcast")
