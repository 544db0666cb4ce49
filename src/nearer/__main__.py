from nearer.cli.app import main

main()
