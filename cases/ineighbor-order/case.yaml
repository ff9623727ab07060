format: 1
title: MPI_Ineighbor_alltoall swaps the blocks of a periodic dimension of one or two ranks
reports: [https://github.com/open-mpi/ompi/pull/14416]
summary: >-
  When both neighbours in a dimension are one process, the two messages match in the order they were
  posted, not by direction. Open MPI mended the blocking call in 4.0.3, and the nonblocking one only
  after 5.0.11.
tags: [collective, topology, wrong-result]
workaround: On Open MPI 4.0.3 and later, use the blocking MPI_Neighbor_alltoall.
source: ineighbor_order.c
ranks: 1
symptoms:
  - kind: nonzero-exit
    output: 'the neighbour blocks are 11 and 22, want 22 and 11'
affects:
  - {mpi: openmpi, versions: ">=3.1, <=5.0.11"}
  - {mpi: mpich, versions: ">=3.2, <=3.3.2"}
  - {mpi: intel, versions: ">=2021.10, <=2021.19.0"}
unaffected:
  - {mpi: mpich, versions: ">=3.4.3"}
  - {mpi: mvapich, versions: ">=4"}
measured_on: x86_64
pinned: [openmpi@4.1.6=hc5af2df_101, mpich@5.0.2=h76636b3_0]
triggers:
  - [MPI_Cart_create, alltoall, collectives, neighborhood, periodic]
variants:
  workaround:
    args: [blocking]
    affects:
      - {mpi: openmpi, versions: ">=3.1, <3.1.6"}
      - {mpi: openmpi, versions: ">=4, <4.0.3"}
      - {mpi: mpich, versions: ">=3.2, <=3.3.2"}
      - {mpi: intel, versions: ">=2021.10, <=2021.19.0"}
    unaffected:
      - {mpi: openmpi, versions: ">=4.0.3"}
      - {mpi: mpich, versions: ">=3.4.3"}
      - {mpi: mvapich, versions: ">=4"}
