SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.api_keys (
    id character varying NOT NULL,
    owner character varying NOT NULL,
    digest character varying NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE public.backups (
    id character varying NOT NULL,
    beats bigint NOT NULL
);
CREATE TABLE public.change_rows (
    id bigint NOT NULL,
    items text NOT NULL,
    count integer NOT NULL,
    baseline_count integer NOT NULL,
    p_value double precision NOT NULL
);
CREATE TABLE public.items (
    dataset_id character varying NOT NULL,
    id integer NOT NULL,
    label text NOT NULL,
    lower_label text NOT NULL,
    count integer NOT NULL,
    name text,
    lower_name text,
    level text,
    group_ids text
);
CREATE TABLE public.jobs (
    id character varying NOT NULL,
    owner character varying NOT NULL,
    dataset_id character varying NOT NULL,
    status character varying NOT NULL,
    parameters json NOT NULL,
    parts integer NOT NULL,
    parts_left integer NOT NULL,
    attempt integer NOT NULL,
    progress double precision NOT NULL,
    min_count bigint,
    itemset_count bigint,
    counts_by_size json,
    rule_count bigint,
    rule_tests double precision,
    note text,
    error json,
    result_id bigint,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    transaction_count bigint,
    provisional_until timestamp with time zone,
    stored_bytes bigint DEFAULT '0'::bigint NOT NULL,
    alias character varying,
    alias_turn bigint,
    has_names boolean DEFAULT false NOT NULL,
    baseline_transaction_count bigint,
    comparison json,
    evaluation json,
    bestsellers json
);
CREATE VIEW public.changes AS
 SELECT j.id AS job_id,
    ((r.id - (j.result_id * '4294967296'::bigint)) + 1) AS "position",
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.items, '[]'::text), ','::text)) e(e)) AS items,
    cardinality(string_to_array(r.items, ','::text)) AS size,
    r.count,
    ((r.count)::double precision / (j.transaction_count)::double precision) AS support,
    r.baseline_count,
    ((r.baseline_count)::double precision / (j.baseline_transaction_count)::double precision) AS baseline_support,
    r.p_value,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.items, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS names
   FROM (public.jobs j
     JOIN public.change_rows r ON (((r.id >= (j.result_id * '4294967296'::bigint)) AND (r.id < ((j.result_id + 1) * '4294967296'::bigint)))));
CREATE TABLE public.dataset_folders (
    dataset_id character varying NOT NULL,
    folder character varying NOT NULL,
    role character varying NOT NULL,
    "position" integer,
    name text,
    size_bytes bigint,
    options json,
    keyed_by json,
    checksum bigint
);
CREATE TABLE public.datasets (
    id character varying NOT NULL,
    owner character varying NOT NULL,
    name text NOT NULL,
    status character varying NOT NULL,
    size_bytes bigint NOT NULL,
    transaction_count bigint,
    item_count bigint,
    occurrence_count bigint,
    options json NOT NULL,
    preview json NOT NULL,
    notes json NOT NULL,
    error json,
    created_at timestamp with time zone NOT NULL,
    made_by character varying DEFAULT 'upload'::character varying NOT NULL,
    given_options json DEFAULT '{}'::json NOT NULL,
    parent_id character varying,
    follows_alias boolean DEFAULT false NOT NULL,
    files json,
    attributes json DEFAULT '[]'::json NOT NULL,
    time_range json,
    total_value text,
    longest_label integer DEFAULT 0 NOT NULL,
    stored_bytes bigint DEFAULT '0'::bigint NOT NULL,
    alias character varying,
    alias_turn bigint,
    levels json DEFAULT '["item"]'::json NOT NULL,
    column_names json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE public.highlight_picks (
    job_id character varying NOT NULL,
    sort character varying NOT NULL,
    picks json NOT NULL
);
CREATE TABLE public.idempotency_keys (
    owner character varying NOT NULL,
    key character varying NOT NULL,
    fingerprint character varying NOT NULL,
    dataset_id character varying NOT NULL,
    job_id character varying
);
CREATE TABLE public.itemset_rows (
    id bigint NOT NULL,
    count integer NOT NULL,
    items text NOT NULL,
    value double precision,
    basket_value double precision
);
CREATE VIEW public.itemsets AS
 SELECT j.id AS job_id,
    ((r.id - (j.result_id * '4294967296'::bigint)) + 1) AS "position",
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.items, '[]'::text), ','::text)) e(e)) AS items,
    cardinality(string_to_array(r.items, ','::text)) AS size,
    r.count,
    ((r.count)::double precision / (j.transaction_count)::double precision) AS support,
    r.value,
    r.basket_value,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.items, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS names
   FROM (public.jobs j
     JOIN public.itemset_rows r ON (((r.id >= (j.result_id * '4294967296'::bigint)) AND (r.id < ((j.result_id + 1) * '4294967296'::bigint)))));
CREATE TABLE public.job_totals (
    outcome character varying NOT NULL,
    at_most_seconds double precision NOT NULL,
    jobs bigint NOT NULL,
    seconds double precision NOT NULL
);
CREATE TABLE public.leftovers (
    folder character varying NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE public.owners (
    name character varying NOT NULL,
    webhook_secret character varying NOT NULL,
    quick_served_at timestamp with time zone NOT NULL,
    mining_served_at timestamp with time zone NOT NULL
);
CREATE TABLE public.questions (
    id character varying NOT NULL,
    dataset_id character varying NOT NULL,
    status character varying NOT NULL,
    question json NOT NULL,
    answer json,
    expires_at timestamp with time zone
);
CREATE TABLE public.results (
    id bigint NOT NULL,
    job_id character varying NOT NULL,
    task_id bigint NOT NULL,
    attempt integer NOT NULL
);
CREATE SEQUENCE public.results_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.results_id_seq OWNED BY public.results.id;
CREATE TABLE public.rule_change_rows (
    id bigint NOT NULL,
    antecedent text NOT NULL,
    consequent text NOT NULL,
    count integer NOT NULL,
    antecedent_count integer NOT NULL,
    consequent_count integer NOT NULL,
    baseline_count integer NOT NULL,
    baseline_antecedent_count integer NOT NULL,
    baseline_consequent_count integer NOT NULL,
    p_value double precision NOT NULL
);
CREATE VIEW public.rule_changes AS
 SELECT j.id AS job_id,
    ((r.id - (j.result_id * '4294967296'::bigint)) + 1) AS "position",
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.antecedent, '[]'::text), ','::text)) e(e)) AS antecedent,
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.consequent, '[]'::text), ','::text)) e(e)) AS consequent,
    r.count,
    ((r.count)::double precision / (j.transaction_count)::double precision) AS support,
    ((r.count)::double precision / (r.antecedent_count)::double precision) AS confidence,
    ((((r.count)::double precision / (r.antecedent_count)::double precision) * (j.transaction_count)::double precision) / (r.consequent_count)::double precision) AS lift,
    r.baseline_count,
    ((r.baseline_count)::double precision / (j.baseline_transaction_count)::double precision) AS baseline_support,
    ((r.baseline_count)::double precision / (r.baseline_antecedent_count)::double precision) AS baseline_confidence,
    ((((r.baseline_count)::double precision / (r.baseline_antecedent_count)::double precision) * (j.baseline_transaction_count)::double precision) / (r.baseline_consequent_count)::double precision) AS baseline_lift,
    r.p_value,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.antecedent, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS antecedent_names,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.consequent, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS consequent_names
   FROM (public.jobs j
     JOIN public.rule_change_rows r ON (((r.id >= (j.result_id * '4294967296'::bigint)) AND (r.id < ((j.result_id + 1) * '4294967296'::bigint)))));
CREATE TABLE public.rule_rows (
    id bigint NOT NULL,
    antecedent text NOT NULL,
    consequent text NOT NULL,
    count integer NOT NULL,
    antecedent_count integer NOT NULL,
    consequent_count integer NOT NULL,
    cosine double precision,
    p_value double precision,
    improvement double precision,
    weight double precision,
    value double precision,
    basket_value double precision
);
CREATE VIEW public.rules AS
 SELECT j.id AS job_id,
    ((r.id - (j.result_id * '4294967296'::bigint)) + 1) AS "position",
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.antecedent, '[]'::text), ','::text)) e(e)) AS antecedent,
    ARRAY( SELECT ( SELECT i.label
                   FROM public.items i
                  WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS label
           FROM unnest(string_to_array(btrim(r.consequent, '[]'::text), ','::text)) e(e)) AS consequent,
    r.count,
    r.antecedent_count,
    r.consequent_count,
    (((r.count)::bigint)::double precision / (NULLIF(j.transaction_count, 0))::double precision) AS support,
    (((r.count)::bigint)::double precision / (NULLIF((r.antecedent_count)::bigint, 0))::double precision) AS confidence,
    ((((r.count)::bigint * j.transaction_count))::double precision / (NULLIF(((r.antecedent_count)::bigint * (r.consequent_count)::bigint), 0))::double precision) AS lift,
    (((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)))::double precision / (NULLIF((j.transaction_count * j.transaction_count), 0))::double precision) AS leverage,
        CASE
            WHEN (((r.count)::bigint = (r.antecedent_count)::bigint) AND ((r.consequent_count)::bigint < j.transaction_count)) THEN 'Infinity'::double precision
            ELSE ((((r.antecedent_count)::bigint * (j.transaction_count - (r.consequent_count)::bigint)))::double precision / (NULLIF((j.transaction_count * ((r.antecedent_count)::bigint - (r.count)::bigint)), 0))::double precision)
        END AS conviction,
    (((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)))::double precision / (NULLIF(
        CASE
            WHEN ((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)) > 0) THEN ((r.count)::bigint * (j.transaction_count - (r.antecedent_count)::bigint))
            ELSE ((r.antecedent_count)::bigint * ((r.consequent_count)::bigint - (r.count)::bigint))
        END, 0))::double precision) AS zhang,
    (((r.count)::bigint)::double precision / (NULLIF((((r.antecedent_count)::bigint + (r.consequent_count)::bigint) - (r.count)::bigint), 0))::double precision) AS jaccard,
    r.cosine,
    ((((r.count)::bigint * ((r.antecedent_count)::bigint + (r.consequent_count)::bigint)))::double precision / (NULLIF(((2 * (r.antecedent_count)::bigint) * (r.consequent_count)::bigint), 0))::double precision) AS kulczynski,
    (((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)))::double precision / (NULLIF(
        CASE
            WHEN ((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)) >= 0) THEN ((r.antecedent_count)::bigint * (j.transaction_count - (r.consequent_count)::bigint))
            ELSE ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)
        END, 0))::double precision) AS certainty,
    ((abs(((r.antecedent_count)::bigint - (r.consequent_count)::bigint)))::double precision / (NULLIF((((r.antecedent_count)::bigint + (r.consequent_count)::bigint) - (r.count)::bigint), 0))::double precision) AS imbalance,
    (((((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)))::double precision * ((((r.count)::bigint * j.transaction_count) - ((r.antecedent_count)::bigint * (r.consequent_count)::bigint)))::double precision) * (j.transaction_count)::double precision) / NULLIF(((((r.antecedent_count)::bigint * (r.consequent_count)::bigint))::double precision * (((j.transaction_count - (r.antecedent_count)::bigint) * (j.transaction_count - (r.consequent_count)::bigint)))::double precision), (0)::double precision)) AS chi_squared,
    r.p_value,
    r.improvement,
    r.value,
    r.basket_value,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.antecedent, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS antecedent_names,
        CASE
            WHEN j.has_names THEN ARRAY( SELECT ( SELECT COALESCE(i.name, i.label) AS "coalesce"
                       FROM public.items i
                      WHERE (((i.dataset_id)::text = (j.dataset_id)::text) AND (i.id = (e.e)::integer))) AS "coalesce"
               FROM unnest(string_to_array(btrim(r.consequent, '[]'::text), ','::text)) e(e))
            ELSE NULL::text[]
        END AS consequent_names,
    r.weight
   FROM (public.jobs j
     JOIN public.rule_rows r ON (((r.id >= (j.result_id * '4294967296'::bigint)) AND (r.id < ((j.result_id + 1) * '4294967296'::bigint)))));
CREATE TABLE public.run_metrics (
    job_id character varying NOT NULL,
    seconds json NOT NULL,
    peak_memory_bytes bigint NOT NULL,
    threads integer NOT NULL,
    engine json NOT NULL,
    nodes_visited bigint NOT NULL,
    levels json NOT NULL,
    trie_nodes bigint,
    trie_bytes bigint,
    store json
);
CREATE TABLE public.tasks (
    id bigint NOT NULL,
    queue character varying NOT NULL,
    kind character varying NOT NULL,
    owner character varying NOT NULL,
    dataset_id character varying NOT NULL,
    job_id character varying,
    question_id character varying,
    part integer NOT NULL,
    attempt integer NOT NULL,
    failures integer NOT NULL,
    progress double precision NOT NULL,
    worker character varying,
    due_at timestamp with time zone NOT NULL,
    beats integer DEFAULT 0 NOT NULL,
    trials integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tasks_id_seq OWNED BY public.tasks.id;
CREATE TABLE public.webhooks (
    id character varying NOT NULL,
    owner character varying NOT NULL,
    url text NOT NULL,
    body text NOT NULL,
    tries integer NOT NULL,
    due_at timestamp with time zone NOT NULL,
    job_id character varying
);
CREATE TABLE public.workers (
    name character varying NOT NULL,
    queue character varying NOT NULL,
    is_leaving boolean NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.results ALTER COLUMN id SET DEFAULT nextval('public.results_id_seq'::regclass);
ALTER TABLE ONLY public.tasks ALTER COLUMN id SET DEFAULT nextval('public.tasks_id_seq'::regclass);
COPY public.alembic_version (version_num) FROM stdin;
0004
\.
COPY public.api_keys (id, owner, digest, created_at, revoked_at) FROM stdin;
key_772197352d26	first	072888c9a6712aea680660e58547ae8c3b8d9e036b0ee689144e50a9579d8a2a	2027-01-09 17:31:31.313783+00	\N
key_5ea08fc1c95e	shop	5608e40e3fadf745260e73c165bd835ae549730f7827845e0795cb10035197e7	2027-01-09 17:31:35.074311+00	\N
\.
COPY public.backups (id, beats) FROM stdin;
\.
COPY public.change_rows (id, items, count, baseline_count, p_value) FROM stdin;
\.
COPY public.dataset_folders (dataset_id, folder, role, "position", name, size_bytes, options, keyed_by, checksum) FROM stdin;
ds_0664a6723a3bada2fb24f2f7f9	uploads/ds_0664a6723a3bada2fb24f2f7f9	source	0	broken.csv	23	{}	\N	1692713867
ds_0664a6724291458d8d38b447d0	datasets/ds_0664a6724291458d8d38b447d0	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	uploads/ds_0664a6724291458d8d38b447d0	source	0	baskets.csv	765	{}	\N	410667407
ds_0664a6742c59b146fa338cfd0e	datasets/ds_0664a6742c59b146fa338cfd0e	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	uploads/ds_0664a6742c59b146fa338cfd0e	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a67443e038c0ef4b2fea56	datasets/ds_0664a67443e038c0ef4b2fea56	encoded	\N	\N	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	uploads/ds_0664a67443e038c0ef4b2fea56	source	0	cases.csv	602	{"fold_case":true}	\N	595330556
ds_0664a6744ecc23c7db3f095941	datasets/ds_0664a6744ecc23c7db3f095941	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	uploads/ds_0664a6744ecc23c7db3f095941	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a67455418c4c2266295285	datasets/ds_0664a67455418c4c2266295285	encoded	\N	\N	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a67458eb6762ecc46a7c16	datasets/ds_0664a67458eb6762ecc46a7c16	encoded	\N	\N	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a674a3dbdc4911061a2324	uploads/ds_0664a6745cd46df66924af2312	source	2	catalog.csv	232	{"catalog":{}}	["order_id"]	1776629078
ds_0664a67458eb6762ecc46a7c16	uploads/ds_0664a67458eb6762ecc46a7c16	source	1	overlapping.csv	1323	{"repeated_keys":"replace","keep_days":70.0}	["order_id"]	4104723660
ds_0664a6745cd46df66924af2312	datasets/ds_0664a6745cd46df66924af2312	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6745cd46df66924af2312	uploads/ds_0664a67458eb6762ecc46a7c16	source	1	overlapping.csv	1323	{"repeated_keys":"replace","keep_days":70.0}	["order_id"]	4104723660
ds_0664a6745cd46df66924af2312	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a674a3dbdc4911061a2324	uploads/ds_0664a67458eb6762ecc46a7c16	source	1	overlapping.csv	1323	{"repeated_keys":"replace","keep_days":70.0}	["order_id"]	4104723660
ds_0664a6745cd46df66924af2312	uploads/ds_0664a6745cd46df66924af2312	source	2	catalog.csv	232	{"catalog":{}}	["order_id"]	1776629078
ds_0664a6746007197dfa949bbfd9	datasets/ds_0664a6746007197dfa949bbfd9	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6746007197dfa949bbfd9	uploads/ds_0664a6745cd46df66924af2312	source	2	catalog.csv	232	{"catalog":{}}	["order_id"]	1776629078
ds_0664a6746007197dfa949bbfd9	uploads/ds_0664a67458eb6762ecc46a7c16	source	1	overlapping.csv	1323	{"repeated_keys":"replace","keep_days":70.0}	["order_id"]	4104723660
ds_0664a6746007197dfa949bbfd9	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a6746479f01ff7ace3e398	datasets/ds_0664a6746479f01ff7ace3e398	encoded	\N	\N	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	datasets/ds_0664a674677eb304a9bebb15ee	encoded	\N	\N	\N	\N	\N	\N
ds_0664a674a3dbdc4911061a2324	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a6746abdfdc07b6a511310	datasets/ds_0664a6746abdfdc07b6a511310	encoded	\N	\N	\N	\N	\N	\N
ds_0664a6746abdfdc07b6a511310	uploads/ds_0664a6746abdfdc07b6a511310	source	0	table.csv	159	{"layout":"table"}	\N	1785927615
ds_0664a674a27875a17fbbcead80	datasets/ds_0664a674a27875a17fbbcead80	encoded	\N	\N	\N	\N	\N	\N
ds_0664a674a27875a17fbbcead80	uploads/ds_0664a674a27875a17fbbcead80	source	0	later.csv	2412	{}	\N	925599730
ds_0664a674a334ccf2c24846f28a	datasets/ds_0664a674a334ccf2c24846f28a	encoded	\N	\N	\N	\N	\N	\N
ds_0664a674a334ccf2c24846f28a	uploads/ds_0664a6745cd46df66924af2312	source	2	catalog.csv	232	{"catalog":{}}	["order_id"]	1776629078
ds_0664a674a334ccf2c24846f28a	uploads/ds_0664a67458eb6762ecc46a7c16	source	1	overlapping.csv	1323	{"repeated_keys":"replace","keep_days":70.0}	["order_id"]	4104723660
ds_0664a674a334ccf2c24846f28a	uploads/ds_0664a67455418c4c2266295285	source	0	orders.csv	3590	{}	\N	2909743919
ds_0664a674a3dbdc4911061a2324	datasets/ds_0664a6745cd46df66924af2312	base	\N	\N	\N	\N	\N	\N
ds_0664a674a334ccf2c24846f28a	datasets/ds_0664a6745cd46df66924af2312	base	\N	\N	\N	\N	\N	\N
ds_0664a674a334ccf2c24846f28a	uploads/ds_0664a674a334ccf2c24846f28a	source	3	next.csv	870	{}	["order_id"]	2003806451
ds_0664a674a3dbdc4911061a2324	datasets/ds_0664a674a3dbdc4911061a2324	encoded	\N	\N	\N	\N	\N	\N
ds_0664a674a3dbdc4911061a2324	uploads/ds_0664a674a3dbdc4911061a2324	source	3	last.csv	767	{}	["order_id"]	2628384773
\.
COPY public.datasets (id, owner, name, status, size_bytes, transaction_count, item_count, occurrence_count, options, preview, notes, error, created_at, made_by, given_options, parent_id, follows_alias, files, attributes, time_range, total_value, longest_label, stored_bytes, alias, alias_turn, levels, column_names) FROM stdin;
ds_0664a6723a3bada2fb24f2f7f9	shop	broken.csv	failed	23	\N	\N	\N	{}	[]	[]	{"type":"about:blank","title":"Unprocessable Content","status":422,"code":"unreadable_file","detail":"The row that starts on line 2 has a quote that is not closed, or text after a closing quote (unexpected end of data). Close it, and double any quote inside quotes.","line":2}	2027-01-09 17:31:44.075158+00	upload	{}	\N	f	\N	[]	\N	\N	0	2000	\N	\N	["item"]	[]
ds_0664a6724291458d8d38b447d0	shop	baskets.csv	ready	765	40	8	119	{"layout":"baskets","header":false,"delimiter":","}	[["bread","butter","cr\\u00e8me fra\\u00eeche"],["bread","tea"],["bread","butter"],["cr\\u00e8me fra\\u00eeche","honey","milk","tea"],["bread","butter","honey","milk","tea"],["honey","milk","tea"],["honey","milk","pasta","tea"],["bread","butter","tea"],["bread","tea"],["honey","milk","tea"]]	[]	\N	2027-01-09 17:31:44.593234+00	upload	{}	\N	f	["transactions"]	[]	\N	\N	15	4576	\N	\N	["item"]	[]
ds_0664a6742c59b146fa338cfd0e	shop	orders.csv	ready	3590	30	8	101	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-09 17:32:16.687203+00	upload	{}	\N	f	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]	{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}	209.30	15	8160	\N	\N	["item"]	["order_id","date","country","item","price"]
ds_0664a67443e038c0ef4b2fea56	shop	cases.csv	ready	602	30	8	91	{"layout":"baskets","header":false,"fold_case":true,"delimiter":","}	[["bread","butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\\u00e8me fra\\u00eeche","honey","pasta"],["cr\\u00e8me fra\\u00eeche","honey","milk","tea"],["honey","milk","tea"],["bread","butter","honey","tea"],["bread","tea"],["butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[{"code":"folded_items","count":15,"detail":"15 items were merged with one that differs only in letter case (such as 'Basil')."}]	\N	2027-01-09 17:32:18.226116+00	upload	{"fold_case":true}	\N	f	["transactions"]	[]	\N	\N	15	4512	\N	\N	["item"]	[]
ds_0664a6744ecc23c7db3f095941	shop	orders.csv	ready	3590	30	8	101	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-09 17:32:18.940428+00	upload	{}	\N	f	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]	{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}	209.30	15	8160	\N	\N	["item"]	["order_id","date","country","item","price"]
ds_0664a67455418c4c2266295285	shop	orders.csv	ready	3590	30	8	101	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-09 17:32:19.369192+00	upload	{}	\N	f	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]	{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}	209.30	15	8160	\N	1	["item"]	["order_id","date","country","item","price"]
ds_0664a674a27875a17fbbcead80	shop	later.csv	reading	2412	\N	\N	\N	{}	[]	[]	\N	2027-01-09 17:32:24.42304+00	upload	{}	\N	f	\N	[]	\N	\N	0	2000	\N	\N	["item"]	[]
ds_0664a6746abdfdc07b6a511310	shop	table.csv	ready	159	30	2	30	{"layout":"table","header":true,"delimiter":",","ignore_columns":["age"],"bins":4}	[["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"]]	[]	\N	2027-01-09 17:32:20.771441+00	upload	{"layout":"table"}	\N	f	["context","transactions"]	[{"name":"age","value_count":30,"commonest":[{"value":"18","count":1},{"value":"19","count":1},{"value":"20","count":1},{"value":"21","count":1},{"value":"22","count":1},{"value":"23","count":1},{"value":"24","count":1},{"value":"25","count":1},{"value":"26","count":1},{"value":"27","count":1}]}]	\N	\N	6	4980	\N	\N	["item"]	["age","plan"]
ds_0664a674a334ccf2c24846f28a	shop	orders.csv	reading	6015	\N	\N	\N	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[]	[]	\N	2027-01-09 17:32:24.475759+00	append	{}	ds_0664a6745cd46df66924af2312	t	\N	[]	\N	\N	0	2000	orders	4	["item"]	[]
ds_0664a674a3dbdc4911061a2324	shop	orders.csv	reading	5912	\N	\N	\N	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[]	[]	\N	2027-01-09 17:32:24.518272+00	append	{}	ds_0664a6745cd46df66924af2312	t	\N	[]	\N	\N	0	2000	orders	5	["item"]	[]
ds_0664a6745cd46df66924af2312	shop	orders.csv	ready	5145	32	8	105	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","honey","milk","pasta","tea"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file's."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]	\N	2027-01-09 17:32:19.863543+00	catalog	{}	ds_0664a67458eb6762ecc46a7c16	t	["context","catalog","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":16},{"value":"Norway","count":16}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]	{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}	209.30	35	12256	orders	3	["item","aisle"]	["order_id","date","country","item","price"]
ds_0664a67458eb6762ecc46a7c16	shop	orders.csv	ready	4913	32	8	105	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","honey","milk","pasta","tea"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file's."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]	\N	2027-01-09 17:32:19.611193+00	append	{}	ds_0664a67455418c4c2266295285	t	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":16},{"value":"Norway","count":16}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]	{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}	209.30	15	8608	\N	2	["item"]	["order_id","date","country","item","price"]
ds_0664a6746007197dfa949bbfd9	shop	orders.csv	ready	5145	32	8	105	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","ignore_columns":["country"],"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","honey","milk","pasta","tea"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file's."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]	\N	2027-01-09 17:32:20.072861+00	reread	{"ignore_columns":["country"]}	ds_0664a6745cd46df66924af2312	f	["context","catalog","details","transactions"]	[{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]	{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}	209.30	35	11552	\N	\N	["item","aisle"]	["order_id","date","country","item","price"]
ds_0664a6746479f01ff7ace3e398	shop	orders.csv	ready	3590	30	8	101	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","keep_source":false,"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-09 17:32:20.360515+00	upload	{"keep_source":false}	\N	f	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]	{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}	209.30	15	8224	\N	\N	["item"]	["order_id","date","country","item","price"]
ds_0664a674677eb304a9bebb15ee	shop	orders.csv	ready	4460	38	8	125	{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","keep_source":false,"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-09 17:32:20.562498+00	append	{"keep_source":false}	ds_0664a6746479f01ff7ace3e398	f	["context","details","transactions"]	[{"name":"country","value_count":2,"commonest":[{"value":"Norway","count":21},{"value":"France","count":17}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":38}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":13},{"value":"2024-03","count":13},{"value":"2024-01","count":12}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":7},{"value":"Thursday","count":6},{"value":"Wednesday","count":6},{"value":"Friday","count":5},{"value":"Monday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":38}]}]	{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}	256.55	15	8736	\N	\N	["item"]	["order_id","date","country","item","price"]
\.
COPY public.highlight_picks (job_id, sort, picks) FROM stdin;
job_0664a674464453420e7825ac01	leverage	[[8,17],[[3.0555555555555554,4.0],[6.032017864911036e-08,6.43653894427893e-06]],null]
job_0664a6746d1ca70117a7227737	leverage	[[7,13],[[2.2857142857142856,2.6666666666666665],[8.7412587412587e-05,0.0001248751248751251]],null]
job_0664a674728448940ed24c4aa2	leverage	[[],[[]],"No rule predicts the target."]
\.
COPY public.idempotency_keys (owner, key, fingerprint, dataset_id, job_id) FROM stdin;
shop	an upload	3a1edc3ea776f7cb32d8ccec654b2ce71061b75ef65fdef33df1f79acd5fae10	ds_0664a6724291458d8d38b447d0	\N
shop	an upload with options	029ecd76137dc6ebb7dd6b14f93da1d3488cebb6d5941fecfb66c53a6987c185	ds_0664a67443e038c0ef4b2fea56	\N
shop	a job	2efb59f0ed2dc337e57d29799c1b63521e046110366e9f91c4a5aea95e280a14	ds_0664a6724291458d8d38b447d0	job_0664a674464453420e7825ac01
shop	a mine	f58bfba15f5911420c5f3f60a818472cf5ed115e06dda95ccb71c1760fc349b8	ds_0664a6744ecc23c7db3f095941	job_0664a6744efa890070fc928c4b
shop	an append	a79530c03359ff1d78705857632f4c187ef3cefc958926d89abf69ecf4c98b67	ds_0664a67458eb6762ecc46a7c16	\N
shop	a catalog	af1f568d9c238a001b0eb1fae3209b378649443eeb5b19a0525dcd559c02b91f	ds_0664a6745cd46df66924af2312	\N
shop	a reread	7dad17fee34b9e27691be8f59277b3632e3cb1a63ab9841e718314feaa807e15	ds_0664a6746007197dfa949bbfd9	\N
\.
COPY public.items (dataset_id, id, label, lower_label, count, name, lower_name, level, group_ids) FROM stdin;
ds_0664a6724291458d8d38b447d0	0	basil	basil	8	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	1	bread	bread	26	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	2	butter	butter	15	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	3	crème fraîche	crème fraîche	10	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	4	honey	honey	12	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	5	milk	milk	12	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	6	pasta	pasta	10	\N	\N	\N	\N
ds_0664a6724291458d8d38b447d0	7	tea	tea	26	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	0	basil	basil	14	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	1	bread	bread	21	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	2	butter	butter	10	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	3	crème fraîche	crème fraîche	15	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	4	honey	honey	7	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	5	milk	milk	7	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	6	pasta	pasta	12	\N	\N	\N	\N
ds_0664a6742c59b146fa338cfd0e	7	tea	tea	15	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	0	basil	basil	9	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	1	bread	bread	17	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	2	butter	butter	10	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	3	crème fraîche	crème fraîche	9	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	4	honey	honey	10	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	5	milk	milk	10	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	6	pasta	pasta	9	\N	\N	\N	\N
ds_0664a67443e038c0ef4b2fea56	7	tea	tea	17	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	0	basil	basil	14	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	1	bread	bread	21	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	2	butter	butter	10	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	3	crème fraîche	crème fraîche	15	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	4	honey	honey	7	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	5	milk	milk	7	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	6	pasta	pasta	12	\N	\N	\N	\N
ds_0664a6744ecc23c7db3f095941	7	tea	tea	15	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	0	basil	basil	14	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	1	bread	bread	21	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	2	butter	butter	10	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	3	crème fraîche	crème fraîche	15	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	4	honey	honey	7	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	5	milk	milk	7	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	6	pasta	pasta	12	\N	\N	\N	\N
ds_0664a67455418c4c2266295285	7	tea	tea	15	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	0	basil	basil	13	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	1	bread	bread	21	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	2	butter	butter	11	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	3	crème fraîche	crème fraîche	13	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	4	honey	honey	9	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	5	milk	milk	10	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	6	pasta	pasta	12	\N	\N	\N	\N
ds_0664a67458eb6762ecc46a7c16	7	tea	tea	16	\N	\N	\N	\N
ds_0664a6745cd46df66924af2312	0	basil	basil	13	Fine basil	fine basil	\N	10
ds_0664a6745cd46df66924af2312	1	bread	bread	21	Fine bread	fine bread	\N	9
ds_0664a6745cd46df66924af2312	2	butter	butter	11	Fine butter	fine butter	\N	9
ds_0664a6745cd46df66924af2312	3	crème fraîche	crème fraîche	13	Fine crème fraîche	fine crème fraîche	\N	10
ds_0664a6745cd46df66924af2312	4	honey	honey	9	Fine honey	fine honey	\N	8
ds_0664a6745cd46df66924af2312	5	milk	milk	10	Fine milk	fine milk	\N	8
ds_0664a6745cd46df66924af2312	6	pasta	pasta	12	Fine pasta	fine pasta	\N	10
ds_0664a6745cd46df66924af2312	7	tea	tea	16	Fine tea	fine tea	\N	8
ds_0664a6745cd46df66924af2312	8	aisle=aisle 0	aisle=aisle 0	17	aisle 0	aisle 0	aisle	\N
ds_0664a6745cd46df66924af2312	9	aisle=aisle 1	aisle=aisle 1	21	aisle 1	aisle 1	aisle	\N
ds_0664a6745cd46df66924af2312	10	aisle=aisle 2	aisle=aisle 2	14	aisle 2	aisle 2	aisle	\N
ds_0664a6746007197dfa949bbfd9	0	basil	basil	13	Fine basil	fine basil	\N	10
ds_0664a6746007197dfa949bbfd9	1	bread	bread	21	Fine bread	fine bread	\N	9
ds_0664a6746007197dfa949bbfd9	2	butter	butter	11	Fine butter	fine butter	\N	9
ds_0664a6746007197dfa949bbfd9	3	crème fraîche	crème fraîche	13	Fine crème fraîche	fine crème fraîche	\N	10
ds_0664a6746007197dfa949bbfd9	4	honey	honey	9	Fine honey	fine honey	\N	8
ds_0664a6746007197dfa949bbfd9	5	milk	milk	10	Fine milk	fine milk	\N	8
ds_0664a6746007197dfa949bbfd9	6	pasta	pasta	12	Fine pasta	fine pasta	\N	10
ds_0664a6746007197dfa949bbfd9	7	tea	tea	16	Fine tea	fine tea	\N	8
ds_0664a6746007197dfa949bbfd9	8	aisle=aisle 0	aisle=aisle 0	17	aisle 0	aisle 0	aisle	\N
ds_0664a6746007197dfa949bbfd9	9	aisle=aisle 1	aisle=aisle 1	21	aisle 1	aisle 1	aisle	\N
ds_0664a6746007197dfa949bbfd9	10	aisle=aisle 2	aisle=aisle 2	14	aisle 2	aisle 2	aisle	\N
ds_0664a6746479f01ff7ace3e398	0	basil	basil	14	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	1	bread	bread	21	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	2	butter	butter	10	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	3	crème fraîche	crème fraîche	15	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	4	honey	honey	7	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	5	milk	milk	7	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	6	pasta	pasta	12	\N	\N	\N	\N
ds_0664a6746479f01ff7ace3e398	7	tea	tea	15	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	0	basil	basil	17	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	1	bread	bread	25	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	2	butter	butter	12	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	3	crème fraîche	crème fraîche	18	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	4	honey	honey	8	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	5	milk	milk	10	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	6	pasta	pasta	16	\N	\N	\N	\N
ds_0664a674677eb304a9bebb15ee	7	tea	tea	19	\N	\N	\N	\N
ds_0664a6746abdfdc07b6a511310	0	plan=A	plan=a	15	\N	\N	\N	\N
ds_0664a6746abdfdc07b6a511310	1	plan=B	plan=b	15	\N	\N	\N	\N
\.
COPY public.itemset_rows (id, count, items, value, basket_value) FROM stdin;
4294967296	26	[1]	\N	\N
4294967297	26	[7]	\N	\N
4294967298	17	[1,7]	\N	\N
4294967299	15	[2]	\N	\N
4294967300	14	[1,2]	\N	\N
4294967301	12	[4]	\N	\N
4294967302	12	[5]	\N	\N
4294967303	12	[5,7]	\N	\N
4294967304	11	[4,5]	\N	\N
4294967305	11	[4,7]	\N	\N
4294967306	11	[4,5,7]	\N	\N
4294967307	10	[3]	\N	\N
4294967308	10	[6]	\N	\N
4294967309	8	[0]	\N	\N
4294967310	7	[0,3]	\N	\N
4294967311	7	[0,6]	\N	\N
4294967312	7	[3,6]	\N	\N
4294967313	7	[0,3,6]	\N	\N
4294967314	6	[2,7]	\N	\N
4294967315	6	[1,2,7]	\N	\N
8589934592	21	[1]	\N	\N
8589934593	15	[3]	\N	\N
8589934594	15	[7]	\N	\N
8589934595	14	[0]	\N	\N
8589934596	13	[0,3]	\N	\N
8589934597	12	[3,6]	\N	\N
8589934598	11	[1,7]	\N	\N
8589934599	11	[0,3,6]	\N	\N
8589934600	10	[1,2]	\N	\N
8589934601	7	[4]	\N	\N
8589934602	7	[0,1]	\N	\N
8589934603	7	[1,3]	\N	\N
8589934604	7	[5,7]	\N	\N
8589934605	6	[0,1,3]	\N	\N
8589934606	6	[4,5,7]	\N	\N
12884901888	17	[7]	\N	\N
12884901889	10	[1,7]	\N	\N
12884901890	9	[4,7]	\N	\N
12884901891	8	[5,7]	\N	\N
12884901892	8	[4,5,7]	\N	\N
17179869184	21	[1]	\N	\N
17179869185	15	[3]	\N	\N
17179869186	15	[7]	\N	\N
17179869187	14	[0]	\N	\N
17179869188	13	[0,3]	\N	\N
17179869189	12	[6]	\N	\N
17179869190	12	[3,6]	\N	\N
17179869191	11	[0,6]	\N	\N
17179869192	11	[1,7]	\N	\N
17179869193	10	[2]	\N	\N
17179869194	10	[1,2]	\N	\N
21474836480	9	[9]	24.15	60.9
21474836481	9	[1]	15.75	60.9
21474836482	8	[8]	27.3	48.65
21474836483	8	[7]	8.4	48.65
21474836484	7	[10]	54.6	68.95
21474836485	7	[0]	12.25	68.95
21474836486	7	[3]	31.85	68.95
21474836487	7	[0,3]	44.1	68.95
21474836488	6	[4]	10.5	35
21474836489	6	[5]	8.4	35
21474836490	6	[6]	10.5	58.8
21474836491	6	[0,6]	21	58.8
21474836492	6	[3,6]	37.8	58.8
21474836493	6	[4,5]	18.9	35
21474836494	6	[4,7]	16.8	35
21474836495	6	[5,7]	14.7	35
21474836496	4	[2]	8.4	21.7
21474836497	4	[9,10]	39.55	40.6
21474836498	4	[9,0]	16.1	40.6
21474836499	4	[9,3]	27.3	40.6
21474836500	4	[10,1]	37.45	40.6
21474836501	4	[0,1]	14	40.6
21474836502	4	[1,2]	15.4	21.7
21474836503	4	[1,3]	25.2	40.6
25769803776	12	[0,3]	\N	\N
25769803777	12	[3,6]	\N	\N
25769803778	11	[0,6]	\N	\N
25769803779	11	[1,2]	\N	\N
25769803780	10	[5,7]	\N	\N
25769803781	8	[4,5]	\N	\N
25769803782	8	[4,7]	\N	\N
\.
COPY public.job_totals (outcome, at_most_seconds, jobs, seconds) FROM stdin;
canceled	0.1	1	0
unknown_item	0.5	1	0.151565
succeeded	0.5	2	0.302859
succeeded	0.1	6	0.32044799999999996
\.
COPY public.jobs (id, owner, dataset_id, status, parameters, parts, parts_left, attempt, progress, min_count, itemset_count, counts_by_size, rule_count, rule_tests, note, error, result_id, created_at, started_at, finished_at, transaction_count, provisional_until, stored_bytes, alias, alias_turn, has_names, baseline_transaction_count, comparison, evaluation, bestsellers) FROM stdin;
job_0664a67243c7279f35a4f6b977	shop	ds_0664a6724291458d8d38b447d0	canceled	{"target":"all","min_count":2}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-09 17:31:44.657648+00	\N	2027-01-09 17:31:44.685974+00	\N	\N	2016	\N	\N	f	\N	\N	\N	\N
job_0664a672435b26ed6219ed6b8d	shop	ds_0664a6724291458d8d38b447d0	failed	{"target":"all","include":["teas"]}	1	1	1	0	\N	\N	\N	\N	\N	\N	{"type":"about:blank","title":"Unprocessable Content","status":422,"code":"unknown_item","detail":"include: the dataset has no item 'teas'. Did you mean 'tea'?","item":"teas","near_matches":["tea"]}	\N	2027-01-09 17:31:44.632648+00	2027-01-09 17:32:16.906483+00	2027-01-09 17:32:17.058048+00	\N	\N	2021	\N	\N	f	\N	\N	\N	\N
job_0664a674464453420e7825ac01	shop	ds_0664a6724291458d8d38b447d0	succeeded	{"target":"all","min_count":6,"min_confidence":"0.6","min_improvement":"0.01"}	1	1	1	1	6	20	{"1":"8","2":"9","3":"3"}	16	27	\N	\N	1	2027-01-09 17:32:18.375295+00	2027-01-09 17:32:18.400794+00	2027-01-09 17:32:18.468472+00	40	\N	6807	\N	\N	f	\N	\N	\N	\N
job_0664a674709e436bed10e5e44d	shop	ds_0664a6745cd46df66924af2312	succeeded	{"target":"all","min_count":2,"per_item":3,"holdout":"0.2"}	1	1	1	1	2	7	{"2":"7"}	14	40	\N	\N	6	2027-01-09 17:32:21.153615+00	2027-01-09 17:32:21.170998+00	2027-01-09 17:32:21.237115+00	32	\N	5437	shop	1	t	\N	\N	{"baskets":7,"hit_rate":0.7142857142857143,"coverage":1.0,"bestseller_hit_rate":1.0,"split_by":"time"}	\N
job_0664a674728448940ed24c4aa2	shop	ds_0664a6746abdfdc07b6a511310	succeeded	{"target":"all","min_count":3,"min_confidence":"0.5","predict":["plan"]}	1	1	1	1	3	0	{}	0	0	No itemset at count 3 can be split into a rule with predict. The commonest item, 'plan=A', is in 15 of 30 transactions (50%). Lower the threshold.	\N	7	2027-01-09 17:32:21.275256+00	2027-01-09 17:32:21.296928+00	2027-01-09 17:32:21.370481+00	30	\N	2456	\N	\N	f	\N	\N	\N	\N
job_0664a674483f9e0df7f2eeeab4	shop	ds_0664a6742c59b146fa338cfd0e	succeeded	{"target":"closed","min_support":"0.2","parts":3}	3	0	1	1	6	15	{"1":"5","2":"7","3":"3"}	\N	\N	\N	\N	2	2027-01-09 17:32:18.505145+00	2027-01-09 17:32:18.529114+00	2027-01-09 17:32:18.671087+00	30	\N	3577	\N	\N	f	\N	\N	\N	\N
job_0664a6744ba449f24f1a727f96	shop	ds_0664a6724291458d8d38b447d0	succeeded	{"target":"all","min_count":2,"count_only":true}	1	1	1	1	2	46	{"1":"8","2":"20","3":"15","4":"3"}	\N	\N	\N	\N	\N	2027-01-09 17:32:18.728919+00	2027-01-09 17:32:18.753038+00	2027-01-09 17:32:18.771111+00	40	\N	2323	\N	\N	f	\N	\N	\N	\N
job_0664a6744d26cdf212488b66e2	shop	ds_0664a67443e038c0ef4b2fea56	succeeded	{"target":"all","min_count":6,"include":["TEA"],"min_confidence":"0.6"}	1	1	1	1	6	5	{"1":"1","2":"3","3":"1"}	5	9	\N	\N	3	2027-01-09 17:32:18.826522+00	2027-01-09 17:32:18.846746+00	2027-01-09 17:32:18.903537+00	30	\N	3644	\N	\N	f	\N	\N	\N	\N
job_0664a6744efa890070fc928c4b	shop	ds_0664a6744ecc23c7db3f095941	succeeded	{"target":"all","min_support":"0.25","max_size":2}	1	1	1	1	8	11	{"1":"6","2":"5"}	\N	\N	\N	\N	4	2027-01-09 17:32:18.946176+00	2027-01-09 17:32:19.150344+00	2027-01-09 17:32:19.18858+00	30	\N	3189	\N	\N	f	\N	\N	\N	\N
job_0664a6746d1ca70117a7227737	shop	ds_0664a6745cd46df66924af2312	succeeded	{"target":"all","where":{"country":["France"]},"levels":["item","aisle"],"min_count":4,"max_size":2,"min_confidence":"0.6","value":true,"baseline":"rest"}	1	1	1	1	4	24	{"1":"11","2":"13"}	13	26	\N	\N	5	2027-01-09 17:32:20.921065+00	2027-01-09 17:32:20.93935+00	2027-01-09 17:32:21.100236+00	16	\N	6812	\N	\N	t	16	{"transaction_count":16,"mean_basket_size":3.3125,"baseline_transaction_count":16,"baseline_mean_basket_size":3.25,"change_count":0,"rule_change_count":0}	\N	[9,1,8,7,10,0,3,4,5,6,2]
job_0664a674a2201ec5b5e19fbb8d	shop	ds_0664a6742c59b146fa338cfd0e	queued	{"target":"all","top_k":10,"min_size":2,"min_confidence":"0.8"}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-09 17:32:24.395247+00	\N	\N	\N	\N	2053	\N	\N	f	\N	\N	\N	\N
job_0664a674a2e3d47d5d41e11ee1	shop	ds_0664a674a27875a17fbbcead80	queued	{"target":"all","min_count":5}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-09 17:32:24.445535+00	\N	\N	\N	\N	2016	\N	\N	f	\N	\N	\N	\N
job_0664a674a1d7eca0d76df12191	shop	ds_0664a6724291458d8d38b447d0	running	{"target":"all","min_count":6,"min_confidence":"0.6","parts":3}	3	2	1	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-09 17:32:24.376776+00	2027-01-09 17:32:30.959258+00	\N	\N	\N	2053	\N	\N	f	\N	\N	\N	\N
\.
COPY public.leftovers (folder, due_at) FROM stdin;
\.
COPY public.owners (name, webhook_secret, quick_served_at, mining_served_at) FROM stdin;
first	whsec_Ui81h0fGVi1kvWj4M+Bbnmx1ykFKJfoFbt1Y0hSmK5A=	1970-01-01 00:00:00+00	1970-01-01 00:00:00+00
shop	whsec_vuCVqY3I8DCgEO9YCuZuhNQTgAtrNlBgw4B/NTym96w=	2027-01-09 17:32:21.743247+00	2027-01-09 17:32:31.16578+00
\.
COPY public.questions (id, dataset_id, status, question, answer, expires_at) FROM stdin;
thresholds_ds_0664a6724291458d8d38b447d0	ds_0664a6724291458d8d38b447d0	answered	{"kind":"thresholds","selection":{},"parameters":{}}	{"data":[{"min_count":24,"min_support":0.6,"itemsets":2},{"min_count":20,"min_support":0.5,"itemsets":2},{"min_count":16,"min_support":0.4,"itemsets":3},{"min_count":12,"min_support":0.3,"itemsets":8},{"min_count":8,"min_support":0.2,"itemsets":14},{"min_count":4,"min_support":0.1,"itemsets":23},{"min_count":3,"min_support":0.07,"itemsets":29},{"min_count":2,"min_support":0.05,"itemsets":46},{"min_count":1,"min_support":0.02,"itemsets":79}],"is_complete":true,"transaction_count":40}	\N
leverage_job_0664a674464453420e7825ac01	ds_0664a6724291458d8d38b447d0	answered	{"kind":"highlights","job_id":"job_0664a674464453420e7825ac01","sort":"leverage"}	{}	2027-01-09 17:32:21.462242+00
leverage_job_0664a6746d1ca70117a7227737	ds_0664a6745cd46df66924af2312	answered	{"kind":"highlights","job_id":"job_0664a6746d1ca70117a7227737","sort":"leverage"}	{}	2027-01-09 17:32:21.683945+00
leverage_job_0664a674728448940ed24c4aa2	ds_0664a6746abdfdc07b6a511310	answered	{"kind":"highlights","job_id":"job_0664a674728448940ed24c4aa2","sort":"leverage"}	{}	2027-01-09 17:32:21.760257+00
\.
COPY public.results (id, job_id, task_id, attempt) FROM stdin;
1	job_0664a674464453420e7825ac01	7	1
2	job_0664a674483f9e0df7f2eeeab4	11	1
3	job_0664a6744d26cdf212488b66e2	13	1
4	job_0664a6744efa890070fc928c4b	15	1
5	job_0664a6746d1ca70117a7227737	24	1
6	job_0664a674709e436bed10e5e44d	25	1
7	job_0664a674728448940ed24c4aa2	26	1
\.
COPY public.rule_change_rows (id, antecedent, consequent, count, antecedent_count, consequent_count, baseline_count, baseline_antecedent_count, baseline_consequent_count, p_value) FROM stdin;
\.
COPY public.rule_rows (id, antecedent, consequent, count, antecedent_count, consequent_count, cosine, p_value, improvement, weight, value, basket_value) FROM stdin;
4294967296	[3,6]	[0]	7	7	8	0.9354143466934853	4.29102596285261e-07	0.3	\N	\N	\N
4294967297	[0,6]	[3]	7	7	10	0.8366600265340756	6.43653894427893e-06	0.125	\N	\N	\N
4294967298	[0,3]	[6]	7	7	10	0.8366600265340756	6.43653894427893e-06	0.125	\N	\N	\N
4294967299	[3]	[0]	7	10	8	0.7826237921249264	4.739633222605323e-05	0.5	\N	\N	\N
4294967300	[0]	[3]	7	8	10	0.7826237921249264	4.7396332226053313e-05	0.625	\N	\N	\N
4294967301	[6]	[0]	7	10	8	0.7826237921249264	4.739633222605323e-05	0.5	\N	\N	\N
4294967302	[0]	[6]	7	8	10	0.7826237921249264	4.7396332226053313e-05	0.625	\N	\N	\N
4294967303	[4,7]	[5]	11	11	12	0.9574271077563381	5.190757213128121e-09	0.08333333333333333	\N	\N	\N
4294967304	[5]	[4]	11	12	12	0.9166666666666666	6.032017864911036e-08	0.6166666666666667	\N	\N	\N
4294967305	[4]	[5]	11	12	12	0.9166666666666666	6.032017864911036e-08	0.6166666666666667	\N	\N	\N
4294967306	[6]	[3]	7	10	10	0.7	0.0005982064555918692	0.45	\N	\N	\N
4294967307	[3]	[6]	7	10	10	0.7	0.0005982064555918692	0.45	\N	\N	\N
4294967308	[5]	[7]	12	12	26	0.6793662204867574	0.0017286474461112886	0.35	\N	\N	\N
4294967309	[2,7]	[1]	6	6	26	0.48038446141526137	0.059981033665243315	0.06666666666666667	\N	\N	\N
4294967310	[2]	[1]	14	15	26	0.7089175569585667	0.0035533308614509457	0.2833333333333333	\N	\N	\N
4294967311	[4]	[7]	11	12	26	0.6227523687795276	0.021089498842557747	0.26666666666666666	\N	\N	\N
12884901888	[5,7]	[4]	8	8	10	0.8944271909999159	7.688463460577426e-06	\N	\N	\N	\N
12884901889	[4,7]	[5]	8	9	10	0.8432740427115678	6.360456135568586e-05	\N	\N	\N	\N
12884901890	[4,5]	[7]	8	8	17	0.6859943405700353	0.004153478816147495	\N	\N	\N	\N
12884901891	[4]	[7]	9	10	17	0.6902684899626333	0.011165845648604202	\N	\N	\N	\N
12884901892	[5]	[7]	8	10	17	0.6135719910778963	0.07427714714071527	\N	\N	\N	\N
21474836480	[5]	[4]	6	6	6	1	0.0001248751248751251	\N	\N	18.9	35
21474836481	[4]	[5]	6	6	6	1	0.0001248751248751251	\N	\N	18.9	35
21474836482	[3]	[0]	7	7	7	1	8.7412587412587e-05	\N	\N	44.1	68.95
21474836483	[0]	[3]	7	7	7	1	8.7412587412587e-05	\N	\N	44.1	68.95
21474836484	[6]	[0]	6	6	7	0.9258200997725514	0.0008741258741258741	\N	\N	21	58.8
21474836485	[0]	[6]	6	7	6	0.9258200997725514	0.0008741258741258711	\N	\N	21	58.8
21474836486	[6]	[3]	6	6	7	0.9258200997725514	0.0008741258741258741	\N	\N	37.8	58.8
21474836487	[3]	[6]	6	7	6	0.9258200997725514	0.0008741258741258711	\N	\N	37.8	58.8
21474836488	[7]	[4]	6	8	6	0.8660254037844387	0.0034965034965035034	\N	\N	16.8	35
21474836489	[4]	[7]	6	6	8	0.8660254037844387	0.0034965034965035034	\N	\N	16.8	35
21474836490	[7]	[5]	6	8	6	0.8660254037844387	0.0034965034965035034	\N	\N	14.7	35
21474836491	[5]	[7]	6	6	8	0.8660254037844387	0.0034965034965035034	\N	\N	14.7	35
21474836492	[2]	[1]	4	4	9	0.6666666666666666	0.06923076923076929	\N	\N	15.4	21.7
25769803776	[5]	[4]	8	10	9	0.8432740427115678	3.565214911154891e-05	\N	0.11611890617467184	\N	\N
25769803777	[4]	[5]	8	9	10	0.8432740427115678	3.565214911154885e-05	\N	0.11759138334357278	\N	\N
25769803778	[6]	[3]	12	12	13	0.9607689228305227	5.75748991863519e-08	\N	0.16308302058450264	\N	\N
25769803779	[3]	[6]	12	13	12	0.9607689228305227	5.75748991863517e-08	\N	0.15950740401245017	\N	\N
25769803780	[3]	[0]	12	13	13	0.9230769230769231	7.139287499107597e-07	\N	0.1588952351355148	\N	\N
25769803781	[0]	[3]	12	13	13	0.9230769230769231	7.139287499107597e-07	\N	0.1590515563562482	\N	\N
25769803782	[6]	[0]	11	12	13	0.8807048459279793	6.621113406430488e-06	\N	0.14670727651335802	\N	\N
25769803783	[0]	[6]	11	13	12	0.8807048459279793	6.6211134064304526e-06	\N	0.14369737629766055	\N	\N
25769803784	[7]	[5]	10	16	10	0.7905694150420948	0.00012413148264577543	\N	0.12913061308728482	\N	\N
25769803785	[5]	[7]	10	10	16	0.7905694150420948	0.0001241314826457761	\N	0.14678361278359647	\N	\N
25769803786	[7]	[4]	8	16	9	0.6666666666666666	0.007749351130886299	\N	0.10167308769343432	\N	\N
25769803787	[4]	[7]	8	9	16	0.6666666666666666	0.007749351130886299	\N	0.11642198151918771	\N	\N
25769803788	[2]	[1]	11	11	21	0.7237468644557459	0.00273371378826721	\N	0.16562386826117403	\N	\N
25769803789	[1]	[2]	11	21	11	0.7237468644557459	0.00273371378826721	\N	0.13417573291641505	\N	\N
\.
COPY public.run_metrics (job_id, seconds, peak_memory_bytes, threads, engine, nodes_visited, levels, trie_nodes, trie_bytes, store) FROM stdin;
job_0664a674464453420e7825ac01	{"load":0.0013393189999533206,"prepare":0.0006772949999458433,"search":0.001540868999995837,"list":0.0013722590000497803,"rules":0.0016041210000139472,"store":0.04381994000004852}	277364736	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	22	[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":9,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664a674483f9e0df7f2eeeab4	{"load":0.012162564999925962,"prepare":0.0018335989998377045,"search":0.007069627999953809,"list":0.001360454999939975,"store":0.014237713000056829}	277630976	6	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	36	[{"size":1,"candidates":8,"pruned":0,"frequent":5,"transactions_scanned":null},{"size":2,"candidates":56,"pruned":0,"frequent":7,"transactions_scanned":null},{"size":3,"candidates":10,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664a6744ba449f24f1a727f96	{"load":0.0013067730000102529,"prepare":0.0005657649999193382,"search":0.0014326089999485703}	277704704	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	55	[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":20,"transactions_scanned":null},{"size":3,"candidates":22,"pruned":0,"frequent":15,"transactions_scanned":null},{"size":4,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664a6744d26cdf212488b66e2	{"load":0.0017313040000317415,"prepare":0.0012249269999529133,"search":0.002427575999945475,"list":0.001354319000029136,"rules":0.0012510730000485637,"store":0.027301389999934145}	277749760	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	3	[{"size":1,"candidates":0,"pruned":0,"frequent":1,"transactions_scanned":null},{"size":2,"candidates":7,"pruned":0,"frequent":3,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":1,"transactions_scanned":null}]	\N	\N	\N
job_0664a6744efa890070fc928c4b	{"load":0.0016930169999795908,"prepare":0.00298569899996437,"search":0.0015671859999883964,"list":0.001396762000013041,"store":0.015130808000094476}	277770240	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	9	[{"size":1,"candidates":8,"pruned":0,"frequent":6,"transactions_scanned":null},{"size":2,"candidates":15,"pruned":0,"frequent":5,"transactions_scanned":null}]	\N	\N	\N
job_0664a6746d1ca70117a7227737	{"load":0.004283888000031766,"select":0.03517698400003155,"values":0.005266368999969018,"prepare":0.01268321999998534,"search":0.008576333000064551,"list":0.009022760999982893,"rules":0.0011999939999896014,"compare":0.023726905999978953,"store":0.037015831000076105}	278118400	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	24	[{"size":1,"candidates":11,"pruned":0,"frequent":11,"transactions_scanned":null},{"size":2,"candidates":55,"pruned":0,"frequent":13,"transactions_scanned":null}]	\N	\N	\N
job_0664a674709e436bed10e5e44d	{"load":0.0030087060000596466,"prepare":0.0001769240000157879,"search":0.0038579949999757446,"rules":0.010331531000019822,"weights":0.0019450080000069647,"evaluate":0.004684354000005442,"store":0.023766332000036527}	278401024	2	{"counting":"bitsets"}	40	[]	\N	\N	\N
job_0664a674728448940ed24c4aa2	{"load":0.0017029840000759577,"prepare":4.148299990447413e-05,"search":0.013749411000048894,"rules":0.0027394489999323923,"store":0.012376537999898574}	278478848	2	{"counting":"bitsets"}	0	[]	\N	\N	\N
\.
COPY public.tasks (id, queue, kind, owner, dataset_id, job_id, question_id, part, attempt, failures, progress, worker, due_at, beats, trials) FROM stdin;
32	mining	mine	shop	ds_0664a6724291458d8d38b447d0	job_0664a674a1d7eca0d76df12191	\N	2	0	0	0	\N	2027-01-09 17:32:24.377542+00	0	0
33	mining	mine	shop	ds_0664a6742c59b146fa338cfd0e	job_0664a674a2201ec5b5e19fbb8d	\N	0	0	0	0	\N	2027-01-09 17:32:24.395968+00	0	0
34	quick	read	shop	ds_0664a674a27875a17fbbcead80	\N	\N	0	0	0	0	\N	2027-01-09 17:32:24.423843+00	0	0
35	mining	mine	shop	ds_0664a674a27875a17fbbcead80	job_0664a674a2e3d47d5d41e11ee1	\N	0	0	0	0	\N	2027-01-09 17:32:24.446458+00	0	0
36	quick	read	shop	ds_0664a674a334ccf2c24846f28a	\N	\N	0	0	0	0	\N	2027-01-09 17:32:24.47679+00	0	0
37	quick	read	shop	ds_0664a674a3dbdc4911061a2324	\N	\N	0	0	0	0	\N	2027-01-09 17:32:24.519295+00	0	0
31	mining	mine	shop	ds_0664a6724291458d8d38b447d0	job_0664a674a1d7eca0d76df12191	\N	1	1	0	0	gone	2027-01-09 17:32:24.37754+00	0	0
\.
COPY public.webhooks (id, owner, url, body, tries, due_at, job_id) FROM stdin;
\.
COPY public.workers (name, queue, is_leaving, seen_at) FROM stdin;
\.
SELECT pg_catalog.setval('public.results_id_seq', 7, true);
SELECT pg_catalog.setval('public.tasks_id_seq', 37, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.change_rows
    ADD CONSTRAINT change_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dataset_folders
    ADD CONSTRAINT dataset_folders_pkey PRIMARY KEY (dataset_id, folder);
ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.highlight_picks
    ADD CONSTRAINT highlight_picks_pkey PRIMARY KEY (job_id, sort);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (owner, key);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (dataset_id, id);
ALTER TABLE ONLY public.itemset_rows
    ADD CONSTRAINT itemset_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.job_totals
    ADD CONSTRAINT job_totals_pkey PRIMARY KEY (outcome, at_most_seconds);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leftovers
    ADD CONSTRAINT leftovers_pkey PRIMARY KEY (folder);
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rule_change_rows
    ADD CONSTRAINT rule_change_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rule_rows
    ADD CONSTRAINT rule_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.run_metrics
    ADD CONSTRAINT run_metrics_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name, queue);
CREATE INDEX dataset_folders_folder_idx ON public.dataset_folders USING btree (folder);
CREATE INDEX datasets_owner_alias_idx ON public.datasets USING btree (owner, alias);
CREATE INDEX datasets_owner_id_idx ON public.datasets USING btree (owner, id);
CREATE INDEX idempotency_keys_dataset_id_idx ON public.idempotency_keys USING btree (dataset_id);
CREATE INDEX idempotency_keys_job_id_idx ON public.idempotency_keys USING btree (job_id);
CREATE INDEX jobs_dataset_id_idx ON public.jobs USING btree (dataset_id);
CREATE INDEX jobs_owner_alias_idx ON public.jobs USING btree (owner, alias);
CREATE INDEX jobs_owner_id_idx ON public.jobs USING btree (owner, id);
CREATE INDEX jobs_owner_status_idx ON public.jobs USING btree (owner, status);
CREATE INDEX jobs_owner_stored_bytes_idx ON public.jobs USING btree (owner, stored_bytes);
CREATE INDEX jobs_result_id_idx ON public.jobs USING btree (result_id);
CREATE INDEX questions_dataset_id_idx ON public.questions USING btree (dataset_id);
CREATE INDEX questions_expires_at_idx ON public.questions USING btree (expires_at);
CREATE INDEX tasks_dataset_id_idx ON public.tasks USING btree (dataset_id);
CREATE INDEX tasks_job_id_idx ON public.tasks USING btree (job_id);
CREATE INDEX tasks_question_id_idx ON public.tasks USING btree (question_id);
CREATE INDEX webhooks_due_at_idx ON public.webhooks USING btree (due_at);
ALTER TABLE ONLY public.dataset_folders
    ADD CONSTRAINT dataset_folders_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES public.datasets(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.highlight_picks
    ADD CONSTRAINT highlight_picks_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES public.datasets(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES public.datasets(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES public.datasets(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_metrics
    ADD CONSTRAINT run_metrics_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES public.datasets(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_question_id_fkey FOREIGN KEY (question_id) REFERENCES public.questions(id) ON DELETE CASCADE;
