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
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.idempotency_keys (
    owner character varying NOT NULL,
    key character varying NOT NULL,
    fingerprint character varying NOT NULL,
    dataset_id character varying NOT NULL,
    job_id character varying
);
CREATE TABLE public.items (
    dataset_id character varying NOT NULL,
    id integer NOT NULL,
    label text NOT NULL,
    lower_label text NOT NULL,
    count integer NOT NULL
);
CREATE TABLE public.itemset_rows (
    id bigint NOT NULL,
    count integer NOT NULL,
    items text NOT NULL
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
    finished_at timestamp with time zone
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
    ((r.count)::double precision / (d.transaction_count)::double precision) AS support
   FROM ((public.jobs j
     JOIN public.datasets d ON (((d.id)::text = (j.dataset_id)::text)))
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
CREATE TABLE public.rule_rows (
    id bigint NOT NULL,
    antecedent text NOT NULL,
    consequent text NOT NULL,
    count integer NOT NULL,
    antecedent_count integer NOT NULL,
    consequent_count integer NOT NULL,
    support double precision,
    confidence double precision,
    lift double precision,
    leverage double precision,
    conviction double precision,
    zhang double precision,
    jaccard double precision,
    cosine double precision,
    kulczynski double precision,
    certainty double precision,
    imbalance double precision,
    chi_squared double precision,
    p_value double precision,
    improvement double precision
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
    r.support,
    r.confidence,
    r.lift,
    r.leverage,
    r.conviction,
    r.zhang,
    r.jaccard,
    r.cosine,
    r.kulczynski,
    r.certainty,
    r.imbalance,
    r.chi_squared,
    r.p_value,
    r.improvement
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
    due_at timestamp with time zone NOT NULL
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
    due_at timestamp with time zone NOT NULL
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
0001
\.
COPY public.api_keys (id, owner, digest, created_at, revoked_at) FROM stdin;
key_f584aff061de	first	1480b70437238d36a198a64f0d4d666965bcaddd55c8fe16ba4e61a3a0a2436f	2027-01-02 11:31:53.371779+00	\N
key_7545d08227c1	shop	9788144ea5dced4d524e4641a6bc297b79ec9c93880683d599d75d1792f26e72	2027-01-02 11:31:54.172804+00	\N
\.
COPY public.datasets (id, owner, name, status, size_bytes, transaction_count, item_count, occurrence_count, options, preview, notes, error, created_at) FROM stdin;
ds_0664149a8e203dcd66656da8d6	shop	broken.csv	failed	23	\N	\N	\N	{}	[]	[]	{"type":"about:blank","title":"Unprocessable Entity","status":422,"code":"unreadable_file","detail":"The row that starts on line 2 has a quote that is not closed, or text after a closing quote (unexpected end of data). Close it, and double any quote inside quotes.","line":2}	2027-01-02 11:31:55.397524+00
ds_0664149a8e741f4329d942419f	shop	baskets.csv	ready	765	40	8	119	{"delimiter":",","layout":"baskets","header":false}	[["bread","butter","cr\\u00e8me fra\\u00eeche"],["bread","tea"],["bread","butter"],["cr\\u00e8me fra\\u00eeche","honey","milk","tea"],["bread","butter","honey","milk","tea"],["honey","milk","tea"],["honey","milk","pasta","tea"],["bread","butter","tea"],["bread","tea"],["honey","milk","tea"]]	[]	\N	2027-01-02 11:31:55.417702+00
ds_0664149ac4cb10674cf508f364	shop	orders.csv	ready	3590	30	8	101	{"delimiter":",","layout":"long","header":true,"transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-02 11:31:58.979199+00
ds_0664149ac5a1752718f9397310	shop	cases.csv	ready	602	30	8	91	{"fold_case":true,"delimiter":",","layout":"baskets","header":false}	[["bread","butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\\u00e8me fra\\u00eeche","honey","pasta"],["cr\\u00e8me fra\\u00eeche","honey","milk","tea"],["honey","milk","tea"],["bread","butter","honey","tea"],["bread","tea"],["butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[{"code":"folded_items","count":15,"detail":"15 items were merged with one that differs only in letter case (such as 'Basil')."}]	\N	2027-01-02 11:31:59.034953+00
ds_0664149ac9b02649fc8398be21	shop	orders.csv	ready	3590	30	8	101	{"delimiter":",","layout":"long","header":true,"transaction_columns":["order_id"],"item_column":"item"}	[["basil","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\\u00e8me fra\\u00eeche","pasta"],["basil","cr\\u00e8me fra\\u00eeche","pasta"]]	[]	\N	2027-01-02 11:31:59.299745+00
ds_0664149af85dbf8e6559d79d55	shop	later.csv	reading	2412	\N	\N	\N	{}	[]	[]	\N	2027-01-02 11:32:02.358322+00
\.
COPY public.idempotency_keys (owner, key, fingerprint, dataset_id, job_id) FROM stdin;
shop	an upload	3a1edc3ea776f7cb32d8ccec654b2ce71061b75ef65fdef33df1f79acd5fae10	ds_0664149a8e741f4329d942419f	\N
shop	an upload with options	029ecd76137dc6ebb7dd6b14f93da1d3488cebb6d5941fecfb66c53a6987c185	ds_0664149ac5a1752718f9397310	\N
shop	a job	b4f301ffb922e2777bb1377027df86525ae78393980d0bf44a0780c35a9dc22f	ds_0664149a8e741f4329d942419f	job_0664149ac63b3e19c5f34fc9bc
shop	a mine	f58bfba15f5911420c5f3f60a818472cf5ed115e06dda95ccb71c1760fc349b8	ds_0664149ac9b02649fc8398be21	job_0664149ac9c20903a01792fc03
\.
COPY public.items (dataset_id, id, label, lower_label, count) FROM stdin;
ds_0664149a8e741f4329d942419f	0	basil	basil	8
ds_0664149a8e741f4329d942419f	1	bread	bread	26
ds_0664149a8e741f4329d942419f	2	butter	butter	15
ds_0664149a8e741f4329d942419f	3	crème fraîche	crème fraîche	10
ds_0664149a8e741f4329d942419f	4	honey	honey	12
ds_0664149a8e741f4329d942419f	5	milk	milk	12
ds_0664149a8e741f4329d942419f	6	pasta	pasta	10
ds_0664149a8e741f4329d942419f	7	tea	tea	26
ds_0664149ac4cb10674cf508f364	0	basil	basil	14
ds_0664149ac4cb10674cf508f364	1	bread	bread	21
ds_0664149ac4cb10674cf508f364	2	butter	butter	10
ds_0664149ac4cb10674cf508f364	3	crème fraîche	crème fraîche	15
ds_0664149ac4cb10674cf508f364	4	honey	honey	7
ds_0664149ac4cb10674cf508f364	5	milk	milk	7
ds_0664149ac4cb10674cf508f364	6	pasta	pasta	12
ds_0664149ac4cb10674cf508f364	7	tea	tea	15
ds_0664149ac5a1752718f9397310	0	basil	basil	9
ds_0664149ac5a1752718f9397310	1	bread	bread	17
ds_0664149ac5a1752718f9397310	2	butter	butter	10
ds_0664149ac5a1752718f9397310	3	crème fraîche	crème fraîche	9
ds_0664149ac5a1752718f9397310	4	honey	honey	10
ds_0664149ac5a1752718f9397310	5	milk	milk	10
ds_0664149ac5a1752718f9397310	6	pasta	pasta	9
ds_0664149ac5a1752718f9397310	7	tea	tea	17
ds_0664149ac9b02649fc8398be21	0	basil	basil	14
ds_0664149ac9b02649fc8398be21	1	bread	bread	21
ds_0664149ac9b02649fc8398be21	2	butter	butter	10
ds_0664149ac9b02649fc8398be21	3	crème fraîche	crème fraîche	15
ds_0664149ac9b02649fc8398be21	4	honey	honey	7
ds_0664149ac9b02649fc8398be21	5	milk	milk	7
ds_0664149ac9b02649fc8398be21	6	pasta	pasta	12
ds_0664149ac9b02649fc8398be21	7	tea	tea	15
\.
COPY public.itemset_rows (id, count, items) FROM stdin;
4294967296	26	[1]
4294967297	26	[7]
4294967298	17	[1,7]
4294967299	15	[2]
4294967300	14	[1,2]
4294967301	12	[4]
4294967302	12	[5]
4294967303	12	[5,7]
4294967304	11	[4,5]
4294967305	11	[4,7]
4294967306	11	[4,5,7]
4294967307	10	[3]
4294967308	10	[6]
4294967309	8	[0]
4294967310	7	[0,3]
4294967311	7	[0,6]
4294967312	7	[3,6]
4294967313	7	[0,3,6]
4294967314	6	[2,7]
4294967315	6	[1,2,7]
8589934592	21	[1]
8589934593	15	[3]
8589934594	15	[7]
8589934595	14	[0]
8589934596	13	[0,3]
8589934597	12	[3,6]
8589934598	11	[1,7]
8589934599	11	[0,3,6]
8589934600	10	[1,2]
8589934601	7	[4]
8589934602	7	[0,1]
8589934603	7	[1,3]
8589934604	7	[5,7]
8589934605	6	[0,1,3]
8589934606	6	[4,5,7]
12884901888	17	[7]
12884901889	10	[1,7]
12884901890	9	[4,7]
12884901891	8	[5,7]
12884901892	8	[4,5,7]
17179869184	21	[1]
17179869185	15	[3]
17179869186	15	[7]
17179869187	14	[0]
17179869188	13	[0,3]
17179869189	12	[6]
17179869190	12	[3,6]
17179869191	11	[0,6]
17179869192	11	[1,7]
17179869193	10	[2]
17179869194	10	[1,2]
\.
COPY public.job_totals (outcome, at_most_seconds, jobs, seconds) FROM stdin;
canceled	0.1	1	0
unknown_item	0.1	1	0.010742
succeeded	0.1	5	0.134631
\.
COPY public.jobs (id, owner, dataset_id, status, parameters, parts, parts_left, attempt, progress, min_count, itemset_count, counts_by_size, rule_count, rule_tests, note, error, result_id, created_at, started_at, finished_at) FROM stdin;
job_0664149a8ec3ca9d4f0aff8813	shop	ds_0664149a8e741f4329d942419f	canceled	{"target":"all","min_count":2}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 11:31:55.435096+00	\N	2027-01-02 11:31:55.443476+00
job_0664149a8ea0b3c48238ea3c5e	shop	ds_0664149a8e741f4329d942419f	failed	{"target":"all","include":["teas"]}	1	1	1	0	\N	\N	\N	\N	\N	\N	{"type":"about:blank","title":"Unprocessable Entity","status":422,"code":"unknown_item","detail":"include: the dataset has no item 'teas'. Did you mean 'tea'?","item":"teas","near_matches":["tea"]}	\N	2027-01-02 11:31:55.426507+00	2027-01-02 11:31:58.976017+00	2027-01-02 11:31:58.986759+00
job_0664149ac63b3e19c5f34fc9bc	shop	ds_0664149a8e741f4329d942419f	succeeded	{"target":"all","min_count":6,"min_confidence":"0.6","min_improvement":"0.01"}	1	1	1	1	6	20	{"1":"8","2":"9","3":"3"}	16	27	\N	\N	1	2027-01-02 11:31:59.070252+00	2027-01-02 11:31:59.085183+00	2027-01-02 11:31:59.118444+00
job_0664149ac73c18bc4b58ae142e	shop	ds_0664149ac4cb10674cf508f364	succeeded	{"target":"closed","min_support":"0.2","parts":3}	3	0	1	1	6	15	{"1":"5","2":"7","3":"3"}	\N	\N	\N	\N	2	2027-01-02 11:31:59.135988+00	2027-01-02 11:31:59.1482+00	2027-01-02 11:31:59.202202+00
job_0664149ac87cfab5ad4d379703	shop	ds_0664149a8e741f4329d942419f	succeeded	{"target":"all","min_count":2,"count_only":true}	1	1	1	1	2	46	{"1":"8","2":"20","3":"15","4":"3"}	\N	\N	\N	\N	\N	2027-01-02 11:31:59.218135+00	2027-01-02 11:31:59.225836+00	2027-01-02 11:31:59.233121+00
job_0664149ac8f98db5f84ff688b8	shop	ds_0664149ac5a1752718f9397310	succeeded	{"target":"all","min_count":6,"include":["TEA"],"min_confidence":"0.6"}	1	1	1	1	6	5	{"1":"1","2":"3","3":"1"}	5	9	\N	\N	3	2027-01-02 11:31:59.250018+00	2027-01-02 11:31:59.259116+00	2027-01-02 11:31:59.285222+00
job_0664149ac9c20903a01792fc03	shop	ds_0664149ac9b02649fc8398be21	succeeded	{"target":"all","min_support":"0.25","max_size":2}	1	1	1	1	8	11	{"1":"6","2":"5"}	\N	\N	\N	\N	4	2027-01-02 11:31:59.30129+00	2027-01-02 11:31:59.335055+00	2027-01-02 11:31:59.349032+00
job_0664149af84226e7de419ae8d2	shop	ds_0664149ac4cb10674cf508f364	queued	{"target":"all","top_k":10,"min_size":2,"min_confidence":"0.8"}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 11:32:02.348798+00	\N	\N
job_0664149af88735c58dd4e21190	shop	ds_0664149af85dbf8e6559d79d55	queued	{"target":"all","min_count":5}	1	1	0	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 11:32:02.366452+00	\N	\N
job_0664149af81ec861366fc074f7	shop	ds_0664149a8e741f4329d942419f	running	{"target":"all","min_count":6,"min_confidence":"0.6","parts":3}	3	2	1	0	\N	\N	\N	\N	\N	\N	\N	\N	2027-01-02 11:32:02.339741+00	2027-01-02 11:32:03.88062+00	\N
\.
COPY public.leftovers (folder, due_at) FROM stdin;
\.
COPY public.owners (name, webhook_secret, quick_served_at, mining_served_at) FROM stdin;
first	whsec_mp06XQgAjVab3EVcf0Hzc12M3/KlqRDyB0aWtgvIDBQ=	1970-01-01 00:00:00+00	1970-01-01 00:00:00+00
shop	whsec_FBmSKLFIRRXnTPjCQ80YgwLzqa+++lyigWrjTxEzpSw=	2027-01-02 11:31:59.375974+00	2027-01-02 11:32:04.252178+00
\.
COPY public.questions (id, dataset_id, status, question, answer, expires_at) FROM stdin;
thresholds_ds_0664149a8e741f4329d942419f	ds_0664149a8e741f4329d942419f	answered	{"kind":"thresholds"}	{"data":[{"min_count":24,"min_support":0.6,"itemsets":2},{"min_count":20,"min_support":0.5,"itemsets":2},{"min_count":16,"min_support":0.4,"itemsets":3},{"min_count":12,"min_support":0.3,"itemsets":8},{"min_count":8,"min_support":0.2,"itemsets":14},{"min_count":4,"min_support":0.1,"itemsets":23},{"min_count":3,"min_support":0.07,"itemsets":29},{"min_count":2,"min_support":0.05,"itemsets":46},{"min_count":1,"min_support":0.02,"itemsets":79}]}	\N
\.
COPY public.results (id, job_id, task_id, attempt) FROM stdin;
1	job_0664149ac63b3e19c5f34fc9bc	7	1
2	job_0664149ac73c18bc4b58ae142e	11	1
3	job_0664149ac8f98db5f84ff688b8	13	1
4	job_0664149ac9c20903a01792fc03	15	1
\.
COPY public.rule_rows (id, antecedent, consequent, count, antecedent_count, consequent_count, support, confidence, lift, leverage, conviction, zhang, jaccard, cosine, kulczynski, certainty, imbalance, chi_squared, p_value, improvement) FROM stdin;
4294967296	[3,6]	[0]	7	7	8	0.175	1	5	0.14	Infinity	0.9696969696969697	0.875	0.9354143466934853	0.9375	1	0.125	33.93939393939394	4.29102596285261e-07	0.3
4294967297	[0,6]	[3]	7	7	10	0.175	1	4	0.13125	Infinity	0.9090909090909091	0.7	0.8366600265340756	0.85	1	0.3	25.454545454545453	6.43653894427893e-06	0.125
4294967298	[0,3]	[6]	7	7	10	0.175	1	4	0.13125	Infinity	0.9090909090909091	0.7	0.8366600265340756	0.85	1	0.3	25.454545454545453	6.43653894427893e-06	0.125
4294967299	[3]	[0]	7	10	8	0.175	0.7	3.5	0.125	2.6666666666666665	0.9523809523809523	0.6363636363636364	0.7826237921249264	0.7875	0.625	0.18181818181818182	20.833333333333332	4.739633222605323e-05	0.5
4294967300	[0]	[3]	7	8	10	0.175	0.875	3.5	0.125	6	0.8928571428571429	0.6363636363636364	0.7826237921249264	0.7875	0.8333333333333334	0.18181818181818182	20.833333333333332	4.7396332226053313e-05	0.625
4294967301	[6]	[0]	7	10	8	0.175	0.7	3.5	0.125	2.6666666666666665	0.9523809523809523	0.6363636363636364	0.7826237921249264	0.7875	0.625	0.18181818181818182	20.833333333333332	4.739633222605323e-05	0.5
4294967302	[0]	[6]	7	8	10	0.175	0.875	3.5	0.125	6	0.8928571428571429	0.6363636363636364	0.7826237921249264	0.7875	0.8333333333333334	0.18181818181818182	20.833333333333332	4.7396332226053313e-05	0.625
4294967303	[4,7]	[5]	11	11	12	0.275	1	3.3333333333333335	0.1925	Infinity	0.9655172413793104	0.9166666666666666	0.9574271077563381	0.9583333333333334	1	0.08333333333333333	35.40229885057471	5.190757213128121e-09	0.08333333333333333
4294967304	[5]	[4]	11	12	12	0.275	0.9166666666666666	3.0555555555555554	0.185	8.4	0.961038961038961	0.8461538461538461	0.9166666666666666	0.9166666666666666	0.8809523809523809	0	31.04308390022676	6.032017864911036e-08	0.6166666666666667
4294967305	[4]	[5]	11	12	12	0.275	0.9166666666666666	3.0555555555555554	0.185	8.4	0.961038961038961	0.8461538461538461	0.9166666666666666	0.9166666666666666	0.8809523809523809	0	31.04308390022676	6.032017864911036e-08	0.6166666666666667
4294967306	[6]	[3]	7	10	10	0.175	0.7	2.8	0.1125	2.5	0.8571428571428571	0.5384615384615384	0.7	0.7	0.6	0	14.4	0.0005982064555918692	0.45
4294967307	[3]	[6]	7	10	10	0.175	0.7	2.8	0.1125	2.5	0.8571428571428571	0.5384615384615384	0.7	0.7	0.6	0	14.4	0.0005982064555918692	0.45
4294967308	[5]	[7]	12	12	26	0.3	1	1.5384615384615385	0.105	Infinity	0.5	0.46153846153846156	0.6793662204867574	0.7307692307692307	1	0.5384615384615384	9.23076923076923	0.0017286474461112886	0.35
4294967309	[2,7]	[1]	6	6	26	0.15	1	1.5384615384615385	0.0525	Infinity	0.4117647058823529	0.23076923076923078	0.48038446141526137	0.6153846153846154	1	0.7692307692307693	3.8009049773755654	0.059981033665243315	0.06666666666666667
4294967310	[2]	[1]	14	15	26	0.35	0.9333333333333333	1.435897435897436	0.10625	5.25	0.4857142857142857	0.5185185185185185	0.7089175569585667	0.735897435897436	0.8095238095238095	0.4074074074074074	8.468864468864469	0.0035533308614509457	0.2833333333333333
4294967311	[4]	[7]	11	12	26	0.275	0.9166666666666666	1.4102564102564104	0.08	4.2	0.4155844155844156	0.4074074074074074	0.6227523687795276	0.6698717948717948	0.7619047619047619	0.5185185185185185	5.358451072736787	0.021089498842557747	0.26666666666666666
12884901888	[5,7]	[4]	8	8	10	0.26666666666666666	1	3	0.17777777777777778	Infinity	0.9090909090909091	0.8	0.8944271909999159	0.9	1	0.2	21.818181818181817	7.688463460577426e-06	\N
12884901889	[4,7]	[5]	8	9	10	0.26666666666666666	0.8888888888888888	2.6666666666666665	0.16666666666666666	6	0.8928571428571429	0.7272727272727273	0.8432740427115678	0.8444444444444444	0.8333333333333334	0.09090909090909091	17.857142857142858	6.360456135568586e-05	\N
12884901890	[4,5]	[7]	8	8	17	0.26666666666666666	1	1.7647058823529411	0.11555555555555555	Infinity	0.5909090909090909	0.47058823529411764	0.6859943405700353	0.7352941176470589	1	0.5294117647058824	8.342245989304812	0.004153478816147495	\N
12884901891	[4]	[7]	9	10	17	0.3	0.9	1.588235294117647	0.1111111111111111	4.333333333333333	0.5555555555555556	0.5	0.6902684899626333	0.7147058823529412	0.7692307692307693	0.3888888888888889	6.787330316742081	0.011165845648604202	\N
12884901892	[5]	[7]	8	10	17	0.26666666666666666	0.8	1.411764705882353	0.07777777777777778	2.1666666666666665	0.4375	0.42105263157894735	0.6135719910778963	0.6352941176470588	0.5384615384615384	0.3684210526315789	3.32579185520362	0.07427714714071527	\N
\.
COPY public.run_metrics (job_id, seconds, peak_memory_bytes, threads, engine, nodes_visited, levels, trie_nodes, trie_bytes, store) FROM stdin;
job_0664149ac63b3e19c5f34fc9bc	{"load":0.0014933279999240767,"prepare":0.00037567000003946305,"search":0.001417855999989115,"list":0.0007639600000857172,"rules":0.0006041120000190858,"store":0.021424260000003414}	311132160	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	22	[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":9,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664149ac73c18bc4b58ae142e	{"load":0.005380268999942928,"prepare":0.0009364369998365873,"search":0.002554552000219701,"list":0.0005162610000297718,"store":0.0055067670000426006}	311554048	6	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	36	[{"size":1,"candidates":8,"pruned":0,"frequent":5,"transactions_scanned":null},{"size":2,"candidates":56,"pruned":0,"frequent":7,"transactions_scanned":null},{"size":3,"candidates":10,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664149ac87cfab5ad4d379703	{"load":0.0011147329998948408,"prepare":0.00031791400010661164,"search":0.0009283659999255178}	311603200	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	59	[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":20,"transactions_scanned":null},{"size":3,"candidates":22,"pruned":0,"frequent":15,"transactions_scanned":null},{"size":4,"candidates":5,"pruned":0,"frequent":3,"transactions_scanned":null}]	\N	\N	\N
job_0664149ac8f98db5f84ff688b8	{"load":0.0024765150001258007,"prepare":0.003673411999898235,"search":0.0006833290001395653,"list":0.00048648599999978615,"rules":0.002763383999990765,"store":0.010366158999886466}	312242176	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	3	[{"size":1,"candidates":0,"pruned":0,"frequent":1,"transactions_scanned":null},{"size":2,"candidates":7,"pruned":0,"frequent":3,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":1,"transactions_scanned":null}]	\N	\N	\N
job_0664149ac9c20903a01792fc03	{"load":0.001159570000027088,"prepare":0.0002816799997162889,"search":0.000753423999867664,"list":0.0006508110000140732,"store":0.0063013829999363224}	312258560	1	{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}	9	[{"size":1,"candidates":8,"pruned":0,"frequent":6,"transactions_scanned":null},{"size":2,"candidates":15,"pruned":0,"frequent":5,"transactions_scanned":null}]	\N	\N	\N
\.
COPY public.tasks (id, queue, kind, owner, dataset_id, job_id, question_id, part, attempt, failures, progress, worker, due_at) FROM stdin;
19	mining	mine	shop	ds_0664149a8e741f4329d942419f	job_0664149af81ec861366fc074f7	\N	2	0	0	0	\N	2027-01-02 11:32:02.340163+00
20	mining	mine	shop	ds_0664149ac4cb10674cf508f364	job_0664149af84226e7de419ae8d2	\N	0	0	0	0	\N	2027-01-02 11:32:02.349247+00
21	quick	read	shop	ds_0664149af85dbf8e6559d79d55	\N	\N	0	0	0	0	\N	2027-01-02 11:32:02.358703+00
22	mining	mine	shop	ds_0664149af85dbf8e6559d79d55	job_0664149af88735c58dd4e21190	\N	0	0	0	0	\N	2027-01-02 11:32:02.36701+00
18	mining	mine	shop	ds_0664149a8e741f4329d942419f	job_0664149af81ec861366fc074f7	\N	1	1	0	0	gone	2027-01-02 11:32:09.250676+00
\.
COPY public.webhooks (id, owner, url, body, tries, due_at) FROM stdin;
\.
COPY public.workers (name, queue, is_leaving, seen_at) FROM stdin;
\.
SELECT pg_catalog.setval('public.results_id_seq', 4, true);
SELECT pg_catalog.setval('public.tasks_id_seq', 22, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (id);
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
CREATE INDEX datasets_owner_id_idx ON public.datasets USING btree (owner, id);
CREATE INDEX idempotency_keys_dataset_id_idx ON public.idempotency_keys USING btree (dataset_id);
CREATE INDEX idempotency_keys_job_id_idx ON public.idempotency_keys USING btree (job_id);
CREATE INDEX jobs_dataset_id_idx ON public.jobs USING btree (dataset_id);
CREATE INDEX jobs_owner_id_idx ON public.jobs USING btree (owner, id);
CREATE INDEX jobs_owner_status_idx ON public.jobs USING btree (owner, status);
CREATE INDEX jobs_result_id_idx ON public.jobs USING btree (result_id);
CREATE INDEX questions_dataset_id_idx ON public.questions USING btree (dataset_id);
CREATE INDEX questions_expires_at_idx ON public.questions USING btree (expires_at);
CREATE INDEX tasks_dataset_id_idx ON public.tasks USING btree (dataset_id);
CREATE INDEX tasks_job_id_idx ON public.tasks USING btree (job_id);
CREATE INDEX tasks_question_id_idx ON public.tasks USING btree (question_id);
CREATE INDEX webhooks_due_at_idx ON public.webhooks USING btree (due_at);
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
