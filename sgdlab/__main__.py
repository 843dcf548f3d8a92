from sgdlab.cli import main

raise SystemExit(main())
