// AXI's rules, from the ports: the proofs `stable`, `boundary`, `id` and `valid`. beats.svh has
// `length`.
logic aw_taken, w_taken, okay;

assign aw_taken = m_axi_awvalid_o && m_axi_awready_i;
assign w_taken = m_axi_wvalid_o && m_axi_wready_i;
assign okay = m_axi_bvalid_i && !m_axi_bresp_i[1];

// Bursts so far on each channel, modulo 8, and beats so far of the one on W.
logic [2:0] aw_count_q, w_count_q, b_count_q, shown;
logic [3:0] w_beat_q;

assign shown = aw_count_q + 3'(m_axi_awvalid_o);

logic [IdBits+72:0] aw, aw_q, ar, ar_q;
logic [73:0] w, w_q;
logic [2:0] lite_b, lite_b_q;
logic [34:0] lite_r, lite_r_q;
logic aw_waited_q, w_waited_q, ar_waited_q, lite_b_waited_q, lite_r_waited_q;
logic burst_was_due_q, read_was_due_q, lite_read_q;
logic [1:0] lite_wrote_q;

assign aw = {m_axi_awvalid_o, m_axi_awid_o, m_axi_awaddr_o, m_axi_awlen_o, m_axi_awsize_o,
             m_axi_awburst_o, m_axi_awcache_o, m_axi_awprot_o};
assign ar = {m_axi_arvalid_o, m_axi_arid_o, m_axi_araddr_o, m_axi_arlen_o, m_axi_arsize_o,
             m_axi_arburst_o, m_axi_arcache_o, m_axi_arprot_o};
assign w = {m_axi_wvalid_o, m_axi_wdata_o, m_axi_wstrb_o, m_axi_wlast_o};
assign lite_b = {s_axil_bvalid_o, s_axil_bresp_o};
assign lite_r = {s_axil_rvalid_o, s_axil_rdata_o, s_axil_rresp_o};

always_ff @(posedge clk_i) begin
  aw_count_q <= aw_count_q + 3'(aw_taken);
  w_count_q <= w_count_q + 3'(w_taken && m_axi_wlast_o);
  b_count_q <= b_count_q + 3'(m_axi_bvalid_i);
  if (w_taken) w_beat_q <= m_axi_wlast_o ? '0 : w_beat_q + 4'd1;
  if (!rst_ni) {aw_count_q, w_count_q, b_count_q, w_beat_q} <= '0;

  {aw_q, w_q, ar_q, lite_b_q, lite_r_q} <= {aw, w, ar, lite_b, lite_r};
  aw_waited_q <= rst_ni && m_axi_awvalid_o && !m_axi_awready_i;
  w_waited_q <= rst_ni && m_axi_wvalid_o && !m_axi_wready_i;
  ar_waited_q <= rst_ni && m_axi_arvalid_o && !m_axi_arready_i;
  lite_b_waited_q <= rst_ni && s_axil_bvalid_o && !s_axil_bready_i;
  lite_r_waited_q <= rst_ni && s_axil_rvalid_o && !s_axil_rready_i;

  burst_was_due_q <= rst_ni && ended && !failed && shown == b_count_q;
  read_was_due_q <= rst_ni && writer == OutWaitEntry && queued == '0 && walker == WalkIdle;
  lite_wrote_q <= rst_ni ? {lite_wrote_q[0], s_axil_awvalid_i && s_axil_awready_o} : '0;
  lite_read_q <= rst_ni && s_axil_arvalid_i && s_axil_arready_o;
end

// From the first edge in reset to the first after it.
logic was_reset_q;

always_ff @(posedge clk_i) was_reset_q <= !rst_ni;

always_comb if (boot_q != '0 && was_reset_q) begin
  valid_is_low_in_reset: assert (!(m_axi_awvalid_o || m_axi_wvalid_o || m_axi_arvalid_o
      || s_axil_bvalid_o || s_axil_rvalid_o));
end

always_comb if (rst_ni) begin
  lemma_counts: assert (issued == shown && sent == w_count_q && answered == b_count_q
      && sending_beat == w_beat_q && owed_read == table_owed_q
      && owed_addresses == {3'd0, aw_count_q - b_count_q} && owed_addresses <= 6'(MaxOutstanding)
      && owed_last_beats == {3'd0, w_count_q - b_count_q});
  lemma_address_is_outstanding: assert (!m_axi_awvalid_o || issued != answered);
  lemma_lite_write: assert (reg_writing == lite_wrote_q[0]);

  stable_write_address: assert (!aw_waited_q || aw == aw_q);
  stable_write_data: assert (!w_waited_q || w == w_q);
  stable_read_address: assert (!ar_waited_q || ar == ar_q);
  stable_register_responses: assert ((!lite_b_waited_q || lite_b == lite_b_q)
      && (!lite_r_waited_q || lite_r == lite_r_q));
  cover_stable_write: cover (aw_waited_q && w_waited_q && ended);
  cover_stable_read: cover (ar_waited_q && lite_b_waited_q && lite_r_waited_q);

  if (m_axi_awvalid_o) begin
    boundary_of_4_kib_is_kept: assert (m_axi_awsize_o == 3'd3 && m_axi_awburst_o == 2'b01
        && m_axi_awaddr_o[2:0] == '0 && 10'(m_axi_awaddr_o[11:3]) + 10'(m_axi_awlen_o) < 10'd512);
    id_of_a_write_is_the_parameter: assert (m_axi_awid_o == IdBits'(Id));
  end
  if (m_axi_arvalid_o) begin
    boundary_holds_a_read: assert (m_axi_arsize_o == 3'd3 && m_axi_araddr_o[2:0] == '0
        && m_axi_arlen_o == '0);
    id_of_a_read_is_the_parameter: assert (m_axi_arid_o == IdBits'(Id) && !table_owed_q);
  end
  id_has_few_bursts_outstanding: assert (3'(shown - b_count_q) <= 3'(MaxOutstanding));
  cover_boundary: cover (aw_taken && m_axi_awlen_o != '0
      && 10'(m_axi_awaddr_o[11:3]) + 10'(m_axi_awlen_o) == 10'd511);
  cover_id: cover (3'(aw_count_q - b_count_q) == 3'd2);

  // A burst's address and its data appear together, so neither waits for the other to be taken.
  valid_data_waits_for_no_ready: assert (m_axi_wvalid_o == (shown != w_count_q));
  valid_address_waits_for_no_ready: assert ((!burst_was_due_q || m_axi_awvalid_o)
      && (!read_was_due_q || m_axi_arvalid_o));
  valid_responses_wait_for_no_ready: assert ((!lite_wrote_q[1] || s_axil_bvalid_o)
      && (!lite_read_q || s_axil_rvalid_o) && s_axil_awready_o == s_axil_wready_o
      && m_axi_bready_o && m_axi_rready_o);
  cover_valid_data_first: cover (m_axi_awvalid_o && !m_axi_wvalid_o);
  cover_valid_address_first: cover (w_waited_q && aw_count_q == w_count_q + 3'd2);
end
