from rankcast.cli.main import main

if __name__ == "__main__":  # the process that reads an upload imports this too
    main(prog_name="rankcast")
