from graphdist.cli.main import main

main()
