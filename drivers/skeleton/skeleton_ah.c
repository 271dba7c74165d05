// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address handles. Each WQE carries a copy of its address, so they need no
 * command, and can be made in any context.
 */
#include "skeleton.h"

void skeleton_av_from_attr(struct skeleton_av *av,
			   const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	u16 sport = rdma_flow_label_to_udp_sport(grh->flow_label);

	memcpy(av->dgid, grh->dgid.raw, sizeof(av->dgid));
	memcpy(av->dmac, attr->roce.dmac, sizeof(av->dmac));
	av->udp_sport = cpu_to_le16(sport);
	av->flow_label = cpu_to_le32(grh->flow_label);
	av->sgid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->traffic_class = grh->traffic_class;
	av->sl = rdma_ah_get_sl(attr);
}

void skeleton_av_to_attr(const struct skeleton_av *av,
			 struct rdma_ah_attr *attr)
{
	union ib_gid dgid;

	memcpy(dgid.raw, av->dgid, sizeof(dgid.raw));
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	memcpy(attr->roce.dmac, av->dmac, sizeof(av->dmac));
	rdma_ah_set_grh(attr, &dgid, le32_to_cpu(av->flow_label),
			av->sgid_index, av->hop_limit, av->traffic_class);
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_port_num(attr, SKELETON_PORT);
}

int skeleton_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		       struct ib_udata *udata)
{
	struct skeleton_ah *ah = to_skeleton_ah(ibah);
	struct skeleton_ah_resp resp = {};

	skeleton_av_from_attr(&ah->av, init->ah_attr);
	memcpy(resp.dmac, ah->av.dmac, sizeof(resp.dmac));
	return skeleton_respond(udata, &resp, sizeof(resp));
}

int skeleton_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	skeleton_av_to_attr(&to_skeleton_ah(ibah)->av, attr);
	return 0;
}

int skeleton_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
