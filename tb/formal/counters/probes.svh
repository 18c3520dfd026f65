// As common/probes.svh.
(* probe = "u_pmc.overflow" *) logic [11:0] overflow;
(* probe = "u_pmc.choose" *) logic choose;
