PRAGMA page_size=32768;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE api_keys (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT api_keys_pkey PRIMARY KEY (id), 
	CONSTRAINT api_keys_digest_key UNIQUE (digest)
);
INSERT INTO "api_keys" VALUES('key_07c61ab627f9','shop','0e0f7ac237336713b7de92e02fa07052a24bd2a6b24569c9f3f54bbd3eba054f','2027-01-02 11:31:33.438324',NULL);
CREATE TABLE datasets (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	name TEXT NOT NULL, 
	status VARCHAR NOT NULL, 
	size_bytes BIGINT NOT NULL, 
	transaction_count BIGINT, 
	item_count BIGINT, 
	occurrence_count BIGINT, 
	options JSON NOT NULL, 
	preview JSON NOT NULL, 
	notes JSON NOT NULL, 
	error JSON, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT datasets_pkey PRIMARY KEY (id)
);
INSERT INTO "datasets" VALUES('ds_0664149951c91cce1c3a52fd15','shop','broken.csv','failed',23,NULL,NULL,NULL,'{}','[]','[]','{"type":"about:blank","title":"Unprocessable Entity","status":422,"code":"unreadable_file","detail":"The row that starts on line 2 has a quote that is not closed, or text after a closing quote (unexpected end of data). Close it, and double any quote inside quotes.","line":2}','2027-01-02 11:31:34.665370');
INSERT INTO "datasets" VALUES('ds_066414995237a8d24f92d83057','shop','baskets.csv','ready',765,40,8,119,'{"delimiter":",","layout":"baskets","header":false}','[["bread","butter","cr\u00e8me fra\u00eeche"],["bread","tea"],["bread","butter"],["cr\u00e8me fra\u00eeche","honey","milk","tea"],["bread","butter","honey","milk","tea"],["honey","milk","tea"],["honey","milk","pasta","tea"],["bread","butter","tea"],["bread","tea"],["honey","milk","tea"]]','[]',NULL,'2027-01-02 11:31:34.691953');
INSERT INTO "datasets" VALUES('ds_0664149991f8ead031425e4f65','shop','orders.csv','ready',3590,30,8,101,'{"delimiter":",","layout":"long","header":true,"transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-02 11:31:38.871073');
INSERT INTO "datasets" VALUES('ds_06641499929a9f6048e4d6fc02','shop','cases.csv','ready',602,30,8,91,'{"fold_case":true,"delimiter":",","layout":"baskets","header":false}','[["bread","butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\u00e8me fra\u00eeche","honey","pasta"],["cr\u00e8me fra\u00eeche","honey","milk","tea"],["honey","milk","tea"],["bread","butter","honey","tea"],["bread","tea"],["butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[{"code":"folded_items","count":15,"detail":"15 items were merged with one that differs only in letter case (such as ''Basil'')."}]',NULL,'2027-01-02 11:31:38.911955');
INSERT INTO "datasets" VALUES('ds_066414999933ee120e9994e1f9','shop','orders.csv','ready',3590,30,8,101,'{"delimiter":",","layout":"long","header":true,"transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-02 11:31:39.343690');
INSERT INTO "datasets" VALUES('ds_06641499bfa26b62916d8a4f88','shop','later.csv','reading',2412,NULL,NULL,NULL,'{}','[]','[]',NULL,'2027-01-02 11:31:41.861771');
CREATE TABLE idempotency_keys (
	owner VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	dataset_id VARCHAR NOT NULL, 
	job_id VARCHAR, 
	CONSTRAINT idempotency_keys_pkey PRIMARY KEY (owner, "key"), 
	CONSTRAINT idempotency_keys_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE, 
	CONSTRAINT idempotency_keys_job_id_fkey FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "idempotency_keys" VALUES('shop','an upload','3a1edc3ea776f7cb32d8ccec654b2ce71061b75ef65fdef33df1f79acd5fae10','ds_066414995237a8d24f92d83057',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','an upload with options','029ecd76137dc6ebb7dd6b14f93da1d3488cebb6d5941fecfb66c53a6987c185','ds_06641499929a9f6048e4d6fc02',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','a job','e170171a28a49299c6f15a92d9977e8105171f47bbc34a565e55c5b90dd28474','ds_066414995237a8d24f92d83057','job_0664149993013e324cb8136bfa');
INSERT INTO "idempotency_keys" VALUES('shop','a mine','f58bfba15f5911420c5f3f60a818472cf5ed115e06dda95ccb71c1760fc349b8','ds_066414999933ee120e9994e1f9','job_06641499993d9c1405c068a17e');
CREATE TABLE items (
	dataset_id VARCHAR NOT NULL, 
	id INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	lower_label TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	CONSTRAINT items_pkey PRIMARY KEY (dataset_id, id)
)
 WITHOUT ROWID

;
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',0,'basil','basil',8);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',1,'bread','bread',26);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',2,'butter','butter',15);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',3,'crème fraîche','crème fraîche',10);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',4,'honey','honey',12);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',5,'milk','milk',12);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',6,'pasta','pasta',10);
INSERT INTO "items" VALUES('ds_066414995237a8d24f92d83057',7,'tea','tea',26);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',0,'basil','basil',14);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',1,'bread','bread',21);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',2,'butter','butter',10);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',3,'crème fraîche','crème fraîche',15);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',4,'honey','honey',7);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',5,'milk','milk',7);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',6,'pasta','pasta',12);
INSERT INTO "items" VALUES('ds_0664149991f8ead031425e4f65',7,'tea','tea',15);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',0,'basil','basil',9);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',1,'bread','bread',17);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',2,'butter','butter',10);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',3,'crème fraîche','crème fraîche',9);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',4,'honey','honey',10);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',5,'milk','milk',10);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',6,'pasta','pasta',9);
INSERT INTO "items" VALUES('ds_06641499929a9f6048e4d6fc02',7,'tea','tea',17);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',0,'basil','basil',14);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',1,'bread','bread',21);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',2,'butter','butter',10);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',3,'crème fraîche','crème fraîche',15);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',4,'honey','honey',7);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',5,'milk','milk',7);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',6,'pasta','pasta',12);
INSERT INTO "items" VALUES('ds_066414999933ee120e9994e1f9',7,'tea','tea',15);
CREATE TABLE itemset_rows (
	id INTEGER NOT NULL, 
	count INTEGER NOT NULL, 
	items TEXT NOT NULL, 
	CONSTRAINT itemset_rows_pkey PRIMARY KEY (id)
);
INSERT INTO "itemset_rows" VALUES(4294967296,26,'[1]');
INSERT INTO "itemset_rows" VALUES(4294967297,26,'[7]');
INSERT INTO "itemset_rows" VALUES(4294967298,17,'[1,7]');
INSERT INTO "itemset_rows" VALUES(4294967299,15,'[2]');
INSERT INTO "itemset_rows" VALUES(4294967300,14,'[1,2]');
INSERT INTO "itemset_rows" VALUES(4294967301,12,'[4]');
INSERT INTO "itemset_rows" VALUES(4294967302,12,'[5]');
INSERT INTO "itemset_rows" VALUES(4294967303,12,'[5,7]');
INSERT INTO "itemset_rows" VALUES(4294967304,11,'[4,5]');
INSERT INTO "itemset_rows" VALUES(4294967305,11,'[4,7]');
INSERT INTO "itemset_rows" VALUES(4294967306,11,'[4,5,7]');
INSERT INTO "itemset_rows" VALUES(4294967307,10,'[3]');
INSERT INTO "itemset_rows" VALUES(4294967308,10,'[6]');
INSERT INTO "itemset_rows" VALUES(4294967309,8,'[0]');
INSERT INTO "itemset_rows" VALUES(4294967310,7,'[0,3]');
INSERT INTO "itemset_rows" VALUES(4294967311,7,'[0,6]');
INSERT INTO "itemset_rows" VALUES(4294967312,7,'[3,6]');
INSERT INTO "itemset_rows" VALUES(4294967313,7,'[0,3,6]');
INSERT INTO "itemset_rows" VALUES(4294967314,6,'[2,7]');
INSERT INTO "itemset_rows" VALUES(4294967315,6,'[1,2,7]');
INSERT INTO "itemset_rows" VALUES(8589934592,21,'[1]');
INSERT INTO "itemset_rows" VALUES(8589934593,15,'[3]');
INSERT INTO "itemset_rows" VALUES(8589934594,15,'[7]');
INSERT INTO "itemset_rows" VALUES(8589934595,14,'[0]');
INSERT INTO "itemset_rows" VALUES(8589934596,13,'[0,3]');
INSERT INTO "itemset_rows" VALUES(8589934597,12,'[3,6]');
INSERT INTO "itemset_rows" VALUES(8589934598,11,'[1,7]');
INSERT INTO "itemset_rows" VALUES(8589934599,11,'[0,3,6]');
INSERT INTO "itemset_rows" VALUES(8589934600,10,'[1,2]');
INSERT INTO "itemset_rows" VALUES(8589934601,7,'[4]');
INSERT INTO "itemset_rows" VALUES(8589934602,7,'[0,1]');
INSERT INTO "itemset_rows" VALUES(8589934603,7,'[1,3]');
INSERT INTO "itemset_rows" VALUES(8589934604,7,'[5,7]');
INSERT INTO "itemset_rows" VALUES(8589934605,6,'[0,1,3]');
INSERT INTO "itemset_rows" VALUES(8589934606,6,'[4,5,7]');
INSERT INTO "itemset_rows" VALUES(12884901888,17,'[7]');
INSERT INTO "itemset_rows" VALUES(12884901889,10,'[1,7]');
INSERT INTO "itemset_rows" VALUES(12884901890,9,'[4,7]');
INSERT INTO "itemset_rows" VALUES(12884901891,8,'[5,7]');
INSERT INTO "itemset_rows" VALUES(12884901892,8,'[4,5,7]');
INSERT INTO "itemset_rows" VALUES(17179869184,21,'[1]');
INSERT INTO "itemset_rows" VALUES(17179869185,15,'[3]');
INSERT INTO "itemset_rows" VALUES(17179869186,15,'[7]');
INSERT INTO "itemset_rows" VALUES(17179869187,14,'[0]');
INSERT INTO "itemset_rows" VALUES(17179869188,13,'[0,3]');
INSERT INTO "itemset_rows" VALUES(17179869189,12,'[6]');
INSERT INTO "itemset_rows" VALUES(17179869190,12,'[3,6]');
INSERT INTO "itemset_rows" VALUES(17179869191,11,'[0,6]');
INSERT INTO "itemset_rows" VALUES(17179869192,11,'[1,7]');
INSERT INTO "itemset_rows" VALUES(17179869193,10,'[2]');
INSERT INTO "itemset_rows" VALUES(17179869194,10,'[1,2]');
CREATE TABLE job_totals (
	outcome VARCHAR NOT NULL, 
	at_most_seconds DOUBLE NOT NULL, 
	jobs BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	CONSTRAINT job_totals_pkey PRIMARY KEY (outcome, at_most_seconds)
);
INSERT INTO "job_totals" VALUES('canceled',0.1,1,0.0);
INSERT INTO "job_totals" VALUES('unknown_item',0.1,1,0.010089);
INSERT INTO "job_totals" VALUES('succeeded',0.1,4,0.066624);
INSERT INTO "job_totals" VALUES('succeeded',0.5,1,0.274964);
CREATE TABLE jobs (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	dataset_id VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	parameters JSON NOT NULL, 
	parts INTEGER NOT NULL, 
	parts_left INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	progress DOUBLE NOT NULL, 
	min_count BIGINT, 
	itemset_count BIGINT, 
	counts_by_size JSON, 
	rule_count BIGINT, 
	rule_tests DOUBLE, 
	note TEXT, 
	error JSON, 
	result_id BIGINT, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	CONSTRAINT jobs_pkey PRIMARY KEY (id), 
	CONSTRAINT jobs_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES('job_0664149952634cf7d7bba8f8b3','shop','ds_066414995237a8d24f92d83057','failed','{"target":"all","include":["teas"]}',1,1,1,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"type":"about:blank","title":"Unprocessable Entity","status":422,"code":"unknown_item","detail":"include: the dataset has no item ''teas''. Did you mean ''tea''?","item":"teas","near_matches":["tea"]}',NULL,'2027-01-02 11:31:34.701602','2027-01-02 11:31:38.852073','2027-01-02 11:31:38.862162');
INSERT INTO "jobs" VALUES('job_0664149952894b519a1b86a6a8','shop','ds_066414995237a8d24f92d83057','canceled','{"target":"all","min_count":2}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 11:31:34.710795',NULL,'2027-01-02 11:31:34.718928');
INSERT INTO "jobs" VALUES('job_0664149993013e324cb8136bfa','shop','ds_066414995237a8d24f92d83057','succeeded','{"target":"all","min_count":6,"min_confidence":"0.6","min_improvement":"0.01"}',1,1,1,1.0,6,20,'{"1":"8","2":"9","3":"3"}',16,27.0,NULL,NULL,1,'2027-01-02 11:31:38.935821','2027-01-02 11:31:38.943475','2027-01-02 11:31:38.960244');
INSERT INTO "jobs" VALUES('job_06641499939013be49ca3fe3fe','shop','ds_0664149991f8ead031425e4f65','succeeded','{"target":"closed","min_support":"0.2","parts":3}',3,0,1,1.0,6,15,'{"1":"5","2":"7","3":"3"}',NULL,NULL,NULL,NULL,2,'2027-01-02 11:31:38.972553','2027-01-02 11:31:38.979053','2027-01-02 11:31:39.013934');
INSERT INTO "jobs" VALUES('job_06641499946242e390be1c66f2','shop','ds_066414995237a8d24f92d83057','succeeded','{"target":"all","min_count":2,"count_only":true}',1,1,1,1.0,2,46,'{"1":"8","2":"20","3":"15","4":"3"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02 11:31:39.026181','2027-01-02 11:31:39.031004','2027-01-02 11:31:39.037066');
INSERT INTO "jobs" VALUES('job_0664149994be9d7202e5dacd26','shop','ds_06641499929a9f6048e4d6fc02','succeeded','{"target":"all","min_count":6,"include":["TEA"],"min_confidence":"0.6"}',1,1,1,1.0,6,5,'{"1":"1","2":"3","3":"1"}',5,9.0,NULL,NULL,3,'2027-01-02 11:31:39.049798','2027-01-02 11:31:39.057334','2027-01-02 11:31:39.332298');
INSERT INTO "jobs" VALUES('job_06641499993d9c1405c068a17e','shop','ds_066414999933ee120e9994e1f9','succeeded','{"target":"all","min_support":"0.25","max_size":2}',1,1,1,1.0,8,11,'{"1":"6","2":"5"}',NULL,NULL,NULL,NULL,4,'2027-01-02 11:31:39.344487','2027-01-02 11:31:39.373461','2027-01-02 11:31:39.382373');
INSERT INTO "jobs" VALUES('job_06641499bf7b516a7e0313b2bf','shop','ds_066414995237a8d24f92d83057','running','{"target":"all","min_count":6,"min_confidence":"0.6","parts":3}',3,2,1,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 11:31:41.850642','2027-01-02 11:31:43.377674',NULL);
INSERT INTO "jobs" VALUES('job_06641499bf9351372cecf69885','shop','ds_0664149991f8ead031425e4f65','queued','{"target":"all","top_k":10,"min_size":2,"min_confidence":"0.8"}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 11:31:41.856733',NULL,NULL);
INSERT INTO "jobs" VALUES('job_06641499bfb76d8e37f8d54d67','shop','ds_06641499bfa26b62916d8a4f88','queued','{"target":"all","min_count":5}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 11:31:41.865967',NULL,NULL);
CREATE TABLE leftovers (
	folder VARCHAR NOT NULL, 
	due_at DATETIME NOT NULL, 
	CONSTRAINT leftovers_pkey PRIMARY KEY (folder)
);
CREATE TABLE owners (
	name VARCHAR NOT NULL, 
	webhook_secret VARCHAR NOT NULL, 
	quick_served_at DATETIME NOT NULL, 
	mining_served_at DATETIME NOT NULL, 
	CONSTRAINT owners_pkey PRIMARY KEY (name)
);
INSERT INTO "owners" VALUES('shop','whsec_5Ph4LEncyObv1NoHo3U8uEutmKlrFAWdFqKH/kwCBss=','2027-01-02 11:31:39.400455','2027-01-02 11:31:43.725695');
CREATE TABLE questions (
	id VARCHAR NOT NULL, 
	dataset_id VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	question JSON NOT NULL, 
	answer JSON, 
	expires_at DATETIME, 
	CONSTRAINT questions_pkey PRIMARY KEY (id), 
	CONSTRAINT questions_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "questions" VALUES('thresholds_ds_066414995237a8d24f92d83057','ds_066414995237a8d24f92d83057','answered','{"kind":"thresholds"}','{"data":[{"min_count":24,"min_support":0.6,"itemsets":2},{"min_count":20,"min_support":0.5,"itemsets":2},{"min_count":16,"min_support":0.4,"itemsets":3},{"min_count":12,"min_support":0.3,"itemsets":8},{"min_count":8,"min_support":0.2,"itemsets":14},{"min_count":4,"min_support":0.1,"itemsets":23},{"min_count":3,"min_support":0.07,"itemsets":29},{"min_count":2,"min_support":0.05,"itemsets":46},{"min_count":1,"min_support":0.02,"itemsets":79}]}',NULL);
CREATE TABLE results (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id VARCHAR NOT NULL, 
	task_id BIGINT NOT NULL, 
	attempt INTEGER NOT NULL
);
INSERT INTO "results" VALUES(1,'job_0664149993013e324cb8136bfa',7,1);
INSERT INTO "results" VALUES(2,'job_06641499939013be49ca3fe3fe',11,1);
INSERT INTO "results" VALUES(3,'job_0664149994be9d7202e5dacd26',13,1);
INSERT INTO "results" VALUES(4,'job_06641499993d9c1405c068a17e',15,1);
CREATE TABLE rule_rows (
	id INTEGER NOT NULL, 
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	antecedent_count INTEGER NOT NULL, 
	consequent_count INTEGER NOT NULL, 
	support DOUBLE, 
	confidence DOUBLE, 
	lift DOUBLE, 
	leverage DOUBLE, 
	conviction DOUBLE, 
	zhang DOUBLE, 
	jaccard DOUBLE, 
	cosine DOUBLE, 
	kulczynski DOUBLE, 
	certainty DOUBLE, 
	imbalance DOUBLE, 
	chi_squared DOUBLE, 
	p_value DOUBLE, 
	improvement DOUBLE, 
	CONSTRAINT rule_rows_pkey PRIMARY KEY (id)
);
INSERT INTO "rule_rows" VALUES(4294967296,'[3,6]','[0]',7,7,8,0.175,1.0,5.0,0.14,9e999,9.69696969696969723884e-01,0.875,9.35414346693485332373e-01,0.9375,1.0,0.125,3.39393939393939376709e+01,4.29102596285261e-07,0.3);
INSERT INTO "rule_rows" VALUES(4294967297,'[0,6]','[3]',7,7,10,0.175,1.0,4.0,0.13125,9e999,9.0909090909090906063e-01,0.7,8.36660026534075562665e-01,0.85,1.0,0.3,2.54545454545454532526e+01,6.43653894427893e-06,0.125);
INSERT INTO "rule_rows" VALUES(4294967298,'[0,3]','[6]',7,7,10,0.175,1.0,4.0,0.13125,9e999,9.0909090909090906063e-01,0.7,8.36660026534075562665e-01,0.85,1.0,0.3,2.54545454545454532526e+01,6.43653894427893e-06,0.125);
INSERT INTO "rule_rows" VALUES(4294967299,'[3]','[0]',7,10,8,0.175,0.7,3.5,0.125,2.66666666666666651863e+00,9.52380952380952328084e-01,6.36363636363636353543e-01,7.82623792124926387359e-01,0.7875,0.625,1.81818181818181823228e-01,2.08333333333333321486e+01,4.73963322260532321245e-05,0.5);
INSERT INTO "rule_rows" VALUES(4294967300,'[0]','[3]',7,8,10,0.175,0.875,3.5,0.125,6.0,8.92857142857142904723e-01,6.36363636363636353543e-01,7.82623792124926387359e-01,0.7875,8.3333333333333337034e-01,1.81818181818181823228e-01,2.08333333333333321486e+01,4.73963322260533134397e-05,0.625);
INSERT INTO "rule_rows" VALUES(4294967301,'[6]','[0]',7,10,8,0.175,0.7,3.5,0.125,2.66666666666666651863e+00,9.52380952380952328084e-01,6.36363636363636353543e-01,7.82623792124926387359e-01,0.7875,0.625,1.81818181818181823228e-01,2.08333333333333321486e+01,4.73963322260532321245e-05,0.5);
INSERT INTO "rule_rows" VALUES(4294967302,'[0]','[6]',7,8,10,0.175,0.875,3.5,0.125,6.0,8.92857142857142904723e-01,6.36363636363636353543e-01,7.82623792124926387359e-01,0.7875,8.3333333333333337034e-01,1.81818181818181823228e-01,2.08333333333333321486e+01,4.73963322260533134397e-05,0.625);
INSERT INTO "rule_rows" VALUES(4294967303,'[4,7]','[5]',11,11,12,0.275,1.0,3.33333333333333348136e+00,0.1925,9e999,9.65517241379310386939e-01,9.16666666666666629659e-01,9.57427107756338102717e-01,9.5833333333333337034e-01,1.0,8.33333333333333287074e-02,3.54022988505747093768e+01,5.19075721312812095537e-09,8.33333333333333287074e-02);
INSERT INTO "rule_rows" VALUES(4294967304,'[5]','[4]',11,12,12,0.275,9.16666666666666629659e-01,3.05555555555555535818e+00,0.185,8.4,0.961038961038961,8.46153846153846145305e-01,9.16666666666666629659e-01,9.16666666666666629659e-01,8.80952380952380931233e-01,0.0,3.1043083900226758232e+01,6.03201786491103556951e-08,6.16666666666666696272e-01);
INSERT INTO "rule_rows" VALUES(4294967305,'[4]','[5]',11,12,12,0.275,9.16666666666666629659e-01,3.05555555555555535818e+00,0.185,8.4,0.961038961038961,8.46153846153846145305e-01,9.16666666666666629659e-01,9.16666666666666629659e-01,8.80952380952380931233e-01,0.0,3.1043083900226758232e+01,6.03201786491103556951e-08,6.16666666666666696272e-01);
INSERT INTO "rule_rows" VALUES(4294967306,'[6]','[3]',7,10,10,0.175,0.7,2.8,0.1125,2.5,8.57142857142857095276e-01,5.38461538461538435917e-01,0.7,0.7,0.6,0.0,14.4,5.98206455591869241776e-04,0.45);
INSERT INTO "rule_rows" VALUES(4294967307,'[3]','[6]',7,10,10,0.175,0.7,2.8,0.1125,2.5,8.57142857142857095276e-01,5.38461538461538435917e-01,0.7,0.7,0.6,0.0,14.4,5.98206455591869241776e-04,0.45);
INSERT INTO "rule_rows" VALUES(4294967308,'[5]','[7]',12,12,26,0.3,1.0,1.53846153846153854694e+00,0.105,9e999,0.5,4.61538461538461564082e-01,6.79366220486757432794e-01,7.30769230769230726529e-01,1.0,5.38461538461538435917e-01,9.23076923076923,1.72864744611128857455e-03,0.35);
INSERT INTO "rule_rows" VALUES(4294967309,'[2,7]','[1]',6,6,26,0.15,1.0,1.53846153846153854694e+00,0.0525,9e999,4.11764705882352921584e-01,2.30769230769230782041e-01,4.80384461415261365679e-01,6.15384615384615418776e-01,1.0,7.6923076923076927347e-01,3.80090497737556543e+00,5.99810336652433148674e-02,6.66666666666666657414e-02);
INSERT INTO "rule_rows" VALUES(4294967310,'[2]','[1]',14,15,26,0.35,9.33333333333333348136e-01,1.43589743589743590312e+00,0.10625,5.25,4.85714285714285709527e-01,5.18518518518518489734e-01,7.08917556958566730251e-01,0.735897435897436,8.09523809523809534383e-01,4.07407407407407384791e-01,8.46886446886446897508e+00,3.55333086145094567687e-03,2.83333333333333325931e-01);
INSERT INTO "rule_rows" VALUES(4294967311,'[4]','[7]',11,12,26,0.275,9.16666666666666629659e-01,1.41025641025641035319e+00,0.08,4.2,4.1558441558441561181e-01,4.07407407407407384791e-01,6.2275236877952755421e-01,6.698717948717948234e-01,7.61904761904761862467e-01,5.18518518518518489734e-01,5.35845107273678689097e+00,2.10894988425577474544e-02,2.66666666666666662965e-01);
INSERT INTO "rule_rows" VALUES(12884901888,'[5,7]','[4]',8,8,10,2.66666666666666662965e-01,1.0,3.0,1.77777777777777784562e-01,9e999,9.0909090909090906063e-01,0.8,8.94427190999915855407e-01,0.9,1.0,0.2,2.18181818181818165669e+01,7.6884634605774259241e-06,NULL);
INSERT INTO "rule_rows" VALUES(12884901889,'[4,7]','[5]',8,9,10,2.66666666666666662965e-01,8.88888888888888839545e-01,2.66666666666666651863e+00,1.66666666666666657414e-01,6.0,8.92857142857142904723e-01,7.27272727272727292913e-01,8.43274042711567806129e-01,8.44444444444444441977e-01,8.3333333333333337034e-01,9.09090909090909116141e-02,1.78571428571428576499e+01,6.36045613556858625966e-05,NULL);
INSERT INTO "rule_rows" VALUES(12884901890,'[4,5]','[7]',8,8,17,2.66666666666666662965e-01,1.0,1.76470588235294112422e+00,1.15555555555555550251e-01,9e999,5.90909090909090939369e-01,4.70588235294117640528e-01,6.85994340570035276982e-01,7.35294117647058875775e-01,1.0,5.29411764705882359471e-01,8.34224598930481242575e+00,4.15347881614749458306e-03,NULL);
INSERT INTO "rule_rows" VALUES(12884901891,'[4]','[7]',9,10,17,0.3,0.9,1.58823529411764696739e+00,1.11111111111111104943e-01,4.33333333333333303727e+00,5.55555555555555580227e-01,0.5,6.90268489962633347012e-01,7.14705882352941190838e-01,7.6923076923076927347e-01,3.88888888888888895056e-01,6.78733031674208131533e+00,1.11658456486042022282e-02,NULL);
INSERT INTO "rule_rows" VALUES(12884901892,'[5]','[7]',8,10,17,2.66666666666666662965e-01,0.8,1.4117647058823530326e+00,7.77777777777777790113e-02,2.16666666666666651863e+00,0.4375,4.21052631578947345047e-01,6.13571991077896283783e-01,6.35294117647058786957e-01,5.38461538461538435917e-01,3.68421052631578926916e-01,3.32579185520362,7.42771471407152744648e-02,NULL);
CREATE TABLE run_metrics (
	job_id VARCHAR NOT NULL, 
	seconds JSON NOT NULL, 
	peak_memory_bytes BIGINT NOT NULL, 
	threads INTEGER NOT NULL, 
	engine JSON NOT NULL, 
	nodes_visited BIGINT NOT NULL, 
	levels JSON NOT NULL, 
	trie_nodes BIGINT, 
	trie_bytes BIGINT, 
	store JSON, 
	CONSTRAINT run_metrics_pkey PRIMARY KEY (job_id), 
	CONSTRAINT run_metrics_job_id_fkey FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "run_metrics" VALUES('job_0664149993013e324cb8136bfa','{"load":0.0011923799997930473,"prepare":0.00034358299990344676,"search":0.0008309190000090894,"list":0.0005404260000432259,"rules":0.0005340370000794792,"store":0.009641407000117397}',310382592,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',22,'[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":9,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_06641499939013be49ca3fe3fe','{"load":0.003715503999956127,"prepare":0.0022989809999671706,"search":0.002819317000103183,"list":0.0004280480000034004,"store":0.0033110510000824434}',310931456,6,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',36,'[{"size":1,"candidates":8,"pruned":0,"frequent":5,"transactions_scanned":null},{"size":2,"candidates":56,"pruned":0,"frequent":7,"transactions_scanned":null},{"size":3,"candidates":10,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_06641499946242e390be1c66f2','{"load":0.001123366999991049,"prepare":0.00028390399984346004,"search":0.0009014550000756572}',311017472,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',59,'[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":20,"transactions_scanned":null},{"size":3,"candidates":22,"pruned":0,"frequent":15,"transactions_scanned":null},{"size":4,"candidates":5,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664149994be9d7202e5dacd26','{"load":0.0012522889999218023,"prepare":0.15716793599995071,"search":0.0007887669999036007,"list":0.0007993629999418772,"rules":0.10276837699984753,"store":0.007177470999977231}',322662400,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',3,'[{"size":1,"candidates":0,"pruned":0,"frequent":1,"transactions_scanned":null},{"size":2,"candidates":7,"pruned":0,"frequent":3,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":1,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_06641499993d9c1405c068a17e','{"load":0.0011249180001868808,"prepare":0.0002751010001702525,"search":0.0007331240001349215,"list":0.00048010600016823446,"store":0.0032355990001633472}',322650112,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',9,'[{"size":1,"candidates":8,"pruned":0,"frequent":6,"transactions_scanned":null},{"size":2,"candidates":15,"pruned":0,"frequent":5,"transactions_scanned":null}]',NULL,NULL,NULL);
CREATE TABLE tasks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queue VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	dataset_id VARCHAR NOT NULL, 
	job_id VARCHAR, 
	question_id VARCHAR, 
	part INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	progress DOUBLE NOT NULL, 
	worker VARCHAR, 
	due_at DATETIME NOT NULL, 
	CONSTRAINT tasks_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE, 
	CONSTRAINT tasks_job_id_fkey FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT tasks_question_id_fkey FOREIGN KEY(question_id) REFERENCES questions (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES(18,'mining','mine','shop','ds_066414995237a8d24f92d83057','job_06641499bf7b516a7e0313b2bf',NULL,1,1,0,0.0,'gone','2027-01-02 11:31:48.725262');
INSERT INTO "tasks" VALUES(19,'mining','mine','shop','ds_066414995237a8d24f92d83057','job_06641499bf7b516a7e0313b2bf',NULL,2,0,0,0.0,NULL,'2027-01-02 11:31:41.850824');
INSERT INTO "tasks" VALUES(20,'mining','mine','shop','ds_0664149991f8ead031425e4f65','job_06641499bf9351372cecf69885',NULL,0,0,0,0.0,NULL,'2027-01-02 11:31:41.856826');
INSERT INTO "tasks" VALUES(21,'quick','read','shop','ds_06641499bfa26b62916d8a4f88',NULL,NULL,0,0,0,0.0,NULL,'2027-01-02 11:31:41.861894');
INSERT INTO "tasks" VALUES(22,'mining','mine','shop','ds_06641499bfa26b62916d8a4f88','job_06641499bfb76d8e37f8d54d67',NULL,0,0,0,0.0,NULL,'2027-01-02 11:31:41.866067');
CREATE TABLE webhooks (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	url TEXT NOT NULL, 
	body TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME NOT NULL, 
	CONSTRAINT webhooks_pkey PRIMARY KEY (id)
);
CREATE TABLE workers (
	name VARCHAR NOT NULL, 
	queue VARCHAR NOT NULL, 
	is_leaving BOOLEAN NOT NULL, 
	seen_at DATETIME NOT NULL, 
	CONSTRAINT workers_pkey PRIMARY KEY (name, queue)
);
CREATE INDEX datasets_owner_id_idx ON datasets (owner, id);
CREATE INDEX webhooks_due_at_idx ON webhooks (due_at);
CREATE INDEX jobs_dataset_id_idx ON jobs (dataset_id);
CREATE INDEX jobs_owner_id_idx ON jobs (owner, id);
CREATE INDEX jobs_owner_status_idx ON jobs (owner, status);
CREATE INDEX jobs_result_id_idx ON jobs (result_id);
CREATE INDEX questions_dataset_id_idx ON questions (dataset_id);
CREATE INDEX questions_expires_at_idx ON questions (expires_at);
CREATE INDEX idempotency_keys_dataset_id_idx ON idempotency_keys (dataset_id);
CREATE INDEX idempotency_keys_job_id_idx ON idempotency_keys (job_id);
CREATE INDEX tasks_dataset_id_idx ON tasks (dataset_id);
CREATE INDEX tasks_job_id_idx ON tasks (job_id);
CREATE INDEX tasks_question_id_idx ON tasks (question_id);
CREATE VIEW itemsets AS
        SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position, (SELECT json_group_array(i.label) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS items, json_array_length(r.items) AS size, r.count,
            CAST(r.count AS DOUBLE PRECISION) / d.transaction_count AS support
        FROM jobs AS j JOIN datasets AS d ON d.id = j.dataset_id
        JOIN itemset_rows AS r ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
CREATE VIEW rules AS
        SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position, (SELECT json_group_array(i.label) FROM json_each(r.antecedent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS antecedent, (SELECT json_group_array(i.label) FROM json_each(r.consequent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS consequent,
            r.count, r.antecedent_count, r.consequent_count, r.support, r.confidence, r.lift,
            r.leverage, r.conviction, r.zhang, r.jaccard, r.cosine, r.kulczynski, r.certainty,
            r.imbalance, r.chi_squared, r.p_value, r.improvement
        FROM jobs AS j JOIN rule_rows AS r ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tasks',22);
INSERT INTO "sqlite_sequence" VALUES('results',4);
COMMIT;
