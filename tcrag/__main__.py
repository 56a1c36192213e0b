from tcrag.cli import main

raise SystemExit(main())
