PRAGMA page_size=32768;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE api_keys (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT api_keys_pkey PRIMARY KEY (id), 
	CONSTRAINT api_keys_digest_key UNIQUE (digest)
);
INSERT INTO "api_keys" VALUES('key_280f948596e9','shop','45509c6081bb5a0856120fef2b800ff458d20dc51576fb164e8c1fd999939e7a','2027-01-09 17:29:30.750427',NULL);
CREATE TABLE backups (
	id VARCHAR NOT NULL, 
	beats BIGINT NOT NULL, 
	CONSTRAINT backups_pkey PRIMARY KEY (id)
);
CREATE TABLE change_rows (
	id INTEGER NOT NULL, 
	items TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	baseline_count INTEGER NOT NULL, 
	p_value DOUBLE NOT NULL, 
	CONSTRAINT change_rows_pkey PRIMARY KEY (id)
);
CREATE TABLE dataset_folders (
	dataset_id VARCHAR NOT NULL, 
	folder VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	position INTEGER, 
	name TEXT, 
	size_bytes BIGINT, 
	options JSON, 
	keyed_by JSON, 
	checksum BIGINT, 
	CONSTRAINT dataset_folders_pkey PRIMARY KEY (dataset_id, folder), 
	CONSTRAINT dataset_folders_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "dataset_folders" VALUES('ds_0664a66ac491af243ab8c99c7e','uploads/ds_0664a66ac491af243ab8c99c7e','source',0,'broken.csv',23,'{}',NULL,1692713867);
INSERT INTO "dataset_folders" VALUES('ds_0664a66acced9abdb493939136','datasets/ds_0664a66acced9abdb493939136','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66acced9abdb493939136','uploads/ds_0664a66acced9abdb493939136','source',0,'baskets.csv',765,'{}',NULL,410667407);
INSERT INTO "dataset_folders" VALUES('ds_0664a66bea83bc7f06b2b7c922','datasets/ds_0664a66bea83bc7f06b2b7c922','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66bea83bc7f06b2b7c922','uploads/ds_0664a66bea83bc7f06b2b7c922','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66bff6056e23d8d114471','datasets/ds_0664a66bff6056e23d8d114471','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66bff6056e23d8d114471','uploads/ds_0664a66bff6056e23d8d114471','source',0,'cases.csv',602,'{"fold_case":true}',NULL,595330556);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c06a314af3d3399e063','datasets/ds_0664a66c06a314af3d3399e063','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c06a314af3d3399e063','uploads/ds_0664a66c06a314af3d3399e063','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c0bcf40c48b11a1de08','datasets/ds_0664a66c0bcf40c48b11a1de08','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c0bcf40c48b11a1de08','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c0e94c4f7f463586b77','datasets/ds_0664a66c0e94c4f7f463586b77','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c0e94c4f7f463586b77','uploads/ds_0664a66c0e94c4f7f463586b77','source',1,'overlapping.csv',1323,'{"repeated_keys":"replace","keep_days":70.0}','["order_id"]',4104723660);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c0e94c4f7f463586b77','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c120d85f648102e2450','datasets/ds_0664a66c120d85f648102e2450','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c120d85f648102e2450','uploads/ds_0664a66c120d85f648102e2450','source',2,'catalog.csv',232,'{"catalog":{}}','["order_id"]',1776629078);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c120d85f648102e2450','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c120d85f648102e2450','uploads/ds_0664a66c0e94c4f7f463586b77','source',1,'overlapping.csv',1323,'{"repeated_keys":"replace","keep_days":70.0}','["order_id"]',4104723660);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c158d0c08ba018f2b30','datasets/ds_0664a66c158d0c08ba018f2b30','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c158d0c08ba018f2b30','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c158d0c08ba018f2b30','uploads/ds_0664a66c0e94c4f7f463586b77','source',1,'overlapping.csv',1323,'{"repeated_keys":"replace","keep_days":70.0}','["order_id"]',4104723660);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c158d0c08ba018f2b30','uploads/ds_0664a66c120d85f648102e2450','source',2,'catalog.csv',232,'{"catalog":{}}','["order_id"]',1776629078);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c1a212f679f77e37e02','datasets/ds_0664a66c1a212f679f77e37e02','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c1c4695cce3d4271acd','datasets/ds_0664a66c1c4695cce3d4271acd','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c1eb0e5b6f45f8d6db1','datasets/ds_0664a66c1eb0e5b6f45f8d6db1','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c1eb0e5b6f45f8d6db1','uploads/ds_0664a66c1eb0e5b6f45f8d6db1','source',0,'table.csv',159,'{"layout":"table"}',NULL,1785927615);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c77cf686665ff66bff3','datasets/ds_0664a66c77cf686665ff66bff3','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c77cf686665ff66bff3','uploads/ds_0664a66c77cf686665ff66bff3','source',0,'later.csv',2412,'{}',NULL,925599730);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','datasets/ds_0664a66c79477807761d9d55a8','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','uploads/ds_0664a66c79477807761d9d55a8','source',3,'next.csv',870,'{}','["order_id"]',2003806451);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','uploads/ds_0664a66c0e94c4f7f463586b77','source',1,'overlapping.csv',1323,'{"repeated_keys":"replace","keep_days":70.0}','["order_id"]',4104723660);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','uploads/ds_0664a66c120d85f648102e2450','source',2,'catalog.csv',232,'{"catalog":{}}','["order_id"]',1776629078);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c79477807761d9d55a8','datasets/ds_0664a66c120d85f648102e2450','base',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','datasets/ds_0664a66c7a96eb009a3172c15d','encoded',NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','uploads/ds_0664a66c7a96eb009a3172c15d','source',3,'last.csv',767,'{}','["order_id"]',2628384773);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','uploads/ds_0664a66c0bcf40c48b11a1de08','source',0,'orders.csv',3590,'{}',NULL,2909743919);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','uploads/ds_0664a66c0e94c4f7f463586b77','source',1,'overlapping.csv',1323,'{"repeated_keys":"replace","keep_days":70.0}','["order_id"]',4104723660);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','uploads/ds_0664a66c120d85f648102e2450','source',2,'catalog.csv',232,'{"catalog":{}}','["order_id"]',1776629078);
INSERT INTO "dataset_folders" VALUES('ds_0664a66c7a96eb009a3172c15d','datasets/ds_0664a66c120d85f648102e2450','base',NULL,NULL,NULL,NULL,NULL,NULL);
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
	created_at DATETIME NOT NULL, made_by VARCHAR DEFAULT 'upload' NOT NULL, given_options JSON DEFAULT '{}' NOT NULL, parent_id VARCHAR, follows_alias BOOLEAN DEFAULT 0 NOT NULL, files JSON, attributes JSON DEFAULT '[]' NOT NULL, time_range JSON, total_value TEXT, longest_label INTEGER DEFAULT '0' NOT NULL, stored_bytes BIGINT DEFAULT '0' NOT NULL, alias VARCHAR, alias_turn BIGINT, levels JSON DEFAULT '["item"]' NOT NULL, column_names JSON DEFAULT '[]' NOT NULL, 
	CONSTRAINT datasets_pkey PRIMARY KEY (id)
);
INSERT INTO "datasets" VALUES('ds_0664a66ac491af243ab8c99c7e','shop','broken.csv','failed',23,NULL,NULL,NULL,'{}','[]','[]','{"type":"about:blank","title":"Unprocessable Content","status":422,"code":"unreadable_file","detail":"The row that starts on line 2 has a quote that is not closed, or text after a closing quote (unexpected end of data). Close it, and double any quote inside quotes.","line":2}','2027-01-09 17:29:38.983491','upload','{}',NULL,0,NULL,'[]',NULL,NULL,0,2000,NULL,NULL,'["item"]','[]');
INSERT INTO "datasets" VALUES('ds_0664a66acced9abdb493939136','shop','baskets.csv','ready',765,40,8,119,'{"layout":"baskets","header":false,"delimiter":","}','[["bread","butter","cr\u00e8me fra\u00eeche"],["bread","tea"],["bread","butter"],["cr\u00e8me fra\u00eeche","honey","milk","tea"],["bread","butter","honey","milk","tea"],["honey","milk","tea"],["honey","milk","pasta","tea"],["bread","butter","tea"],["bread","tea"],["honey","milk","tea"]]','[]',NULL,'2027-01-09 17:29:39.432980','upload','{}',NULL,0,'["transactions"]','[]',NULL,NULL,15,4576,NULL,NULL,'["item"]','[]');
INSERT INTO "datasets" VALUES('ds_0664a66bea83bc7f06b2b7c922','shop','orders.csv','ready',3590,30,8,101,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-09 17:29:58.149713','upload','{}',NULL,0,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]','{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}','209.30',15,8160,NULL,NULL,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66bff6056e23d8d114471','shop','cases.csv','ready',602,30,8,91,'{"layout":"baskets","header":false,"fold_case":true,"delimiter":","}','[["bread","butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\u00e8me fra\u00eeche","honey","pasta"],["cr\u00e8me fra\u00eeche","honey","milk","tea"],["honey","milk","tea"],["bread","butter","honey","tea"],["bread","tea"],["butter","honey","milk","tea"],["honey","milk","tea"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[{"code":"folded_items","count":15,"detail":"15 items were merged with one that differs only in letter case (such as ''Basil'')."}]',NULL,'2027-01-09 17:29:59.516003','upload','{"fold_case":true}',NULL,0,'["transactions"]','[]',NULL,NULL,15,4512,NULL,NULL,'["item"]','[]');
INSERT INTO "datasets" VALUES('ds_0664a66c06a314af3d3399e063','shop','orders.csv','ready',3590,30,8,101,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-09 17:29:59.992565','upload','{}',NULL,0,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]','{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}','209.30',15,8160,NULL,NULL,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c0bcf40c48b11a1de08','shop','orders.csv','ready',3590,30,8,101,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-09 17:30:00.333769','upload','{}',NULL,0,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]','{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}','209.30',15,8160,NULL,1,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c0e94c4f7f463586b77','shop','orders.csv','ready',4913,32,8,105,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","honey","milk","pasta","tea"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file''s."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]',NULL,'2027-01-09 17:30:00.518573','append','{}','ds_0664a66c0bcf40c48b11a1de08',1,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":16},{"value":"Norway","count":16}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]','{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}','209.30',15,8608,NULL,2,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c120d85f648102e2450','shop','orders.csv','ready',5145,32,8,105,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","honey","milk","pasta","tea"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file''s."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]',NULL,'2027-01-09 17:30:00.744589','catalog','{}','ds_0664a66c0e94c4f7f463586b77',1,'["context","catalog","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":16},{"value":"Norway","count":16}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]','{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}','209.30',35,12256,'orders',3,'["item","aisle"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c158d0c08ba018f2b30','shop','orders.csv','ready',5145,32,8,105,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","ignore_columns":["country"],"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","honey","milk","pasta","tea"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[{"code":"replaced_transactions","count":5,"detail":"5 transactions were replaced by a later file''s."},{"code":"expired_transactions","count":5,"detail":"5 transactions were dropped by keep_days."}]',NULL,'2027-01-09 17:30:00.968760','reread','{"ignore_columns":["country"]}','ds_0664a66c120d85f648102e2450',0,'["context","catalog","details","transactions"]','[{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":32}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":12},{"value":"2024-03","count":12},{"value":"2024-01","count":8}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Monday","count":6},{"value":"Friday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":5},{"value":"Sunday","count":4},{"value":"Wednesday","count":4},{"value":"Thursday","count":3}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":32}]}]','{"first":"2024-01-16T00:00:00","last":"2024-03-25T00:00:00"}','209.30',35,11552,NULL,NULL,'["item","aisle"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c1a212f679f77e37e02','shop','orders.csv','ready',3590,30,8,101,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","keep_source":false,"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-09 17:30:01.268353','upload','{"keep_source":false}',NULL,0,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"France","count":15},{"value":"Norway","count":15}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":30}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-01","count":10},{"value":"2024-02","count":10},{"value":"2024-03","count":10}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":5},{"value":"Wednesday","count":5},{"value":"Friday","count":4},{"value":"Monday","count":4},{"value":"Saturday","count":4},{"value":"Thursday","count":4},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":30}]}]','{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}','209.30',15,8224,NULL,NULL,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c1c4695cce3d4271acd','shop','orders.csv','ready',4460,38,8,125,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","keep_source":false,"delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[["basil","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"],["bread","butter"],["bread","tea"],["bread","milk","tea"],["bread","butter","tea"],["bread","tea"],["bread","butter"],["basil","bread","cr\u00e8me fra\u00eeche","pasta"],["basil","cr\u00e8me fra\u00eeche","pasta"]]','[]',NULL,'2027-01-09 17:30:01.409550','append','{"keep_source":false}','ds_0664a66c1a212f679f77e37e02',0,'["context","details","transactions"]','[{"name":"country","value_count":2,"commonest":[{"value":"Norway","count":21},{"value":"France","count":17}]},{"name":"time.year","value_count":1,"commonest":[{"value":"2024","count":38}]},{"name":"time.month","value_count":3,"commonest":[{"value":"2024-02","count":13},{"value":"2024-03","count":13},{"value":"2024-01","count":12}]},{"name":"time.weekday","value_count":7,"commonest":[{"value":"Sunday","count":7},{"value":"Thursday","count":6},{"value":"Wednesday","count":6},{"value":"Friday","count":5},{"value":"Monday","count":5},{"value":"Saturday","count":5},{"value":"Tuesday","count":4}]},{"name":"time.hour","value_count":1,"commonest":[{"value":"0","count":38}]}]','{"first":"2024-01-10T00:00:00","last":"2024-03-24T00:00:00"}','256.55',15,8736,NULL,NULL,'["item"]','["order_id","date","country","item","price"]');
INSERT INTO "datasets" VALUES('ds_0664a66c1eb0e5b6f45f8d6db1','shop','table.csv','ready',159,30,2,30,'{"layout":"table","header":true,"delimiter":",","ignore_columns":["age"],"bins":4}','[["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"],["plan=A"]]','[]',NULL,'2027-01-09 17:30:01.567337','upload','{"layout":"table"}',NULL,0,'["context","transactions"]','[{"name":"age","value_count":30,"commonest":[{"value":"18","count":1},{"value":"19","count":1},{"value":"20","count":1},{"value":"21","count":1},{"value":"22","count":1},{"value":"23","count":1},{"value":"24","count":1},{"value":"25","count":1},{"value":"26","count":1},{"value":"27","count":1}]}]',NULL,NULL,6,4980,NULL,NULL,'["item"]','["age","plan"]');
INSERT INTO "datasets" VALUES('ds_0664a66c77cf686665ff66bff3','shop','later.csv','reading',2412,NULL,NULL,NULL,'{}','[]','[]',NULL,'2027-01-09 17:30:07.407619','upload','{}',NULL,0,NULL,'[]',NULL,NULL,0,2000,NULL,NULL,'["item"]','[]');
INSERT INTO "datasets" VALUES('ds_0664a66c79477807761d9d55a8','shop','orders.csv','reading',6015,NULL,NULL,NULL,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[]','[]',NULL,'2027-01-09 17:30:07.545307','append','{}','ds_0664a66c120d85f648102e2450',1,NULL,'[]',NULL,NULL,0,2000,'orders',4,'["item"]','[]');
INSERT INTO "datasets" VALUES('ds_0664a66c7a96eb009a3172c15d','shop','orders.csv','reading',5912,NULL,NULL,NULL,'{"layout":"long","header":true,"time_column":"date","price_column":"price","decimal_mark":"point","delimiter":",","transaction_columns":["order_id"],"item_column":"item"}','[]','[]',NULL,'2027-01-09 17:30:07.594870','append','{}','ds_0664a66c120d85f648102e2450',1,NULL,'[]',NULL,NULL,0,2000,'orders',5,'["item"]','[]');
CREATE TABLE highlight_picks (
	job_id VARCHAR NOT NULL, 
	sort VARCHAR NOT NULL, 
	picks JSON NOT NULL, 
	CONSTRAINT highlight_picks_pkey PRIMARY KEY (job_id, sort), 
	CONSTRAINT highlight_picks_job_id_fkey FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "highlight_picks" VALUES('job_0664a66c00c323d0fb6785aeba','leverage','[[8,17],[[3.0555555555555554,4.0],[6.032017864911036e-08,6.43653894427893e-06]],null]');
INSERT INTO "highlight_picks" VALUES('job_0664a66c20366909bb6b5884f9','leverage','[[7,13],[[2.2857142857142856,2.6666666666666665],[8.7412587412587e-05,0.0001248751248751251]],null]');
INSERT INTO "highlight_picks" VALUES('job_0664a66c47a87dc75aaf936920','leverage','[[],[[]],"No rule predicts the target."]');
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
INSERT INTO "idempotency_keys" VALUES('shop','an upload','3a1edc3ea776f7cb32d8ccec654b2ce71061b75ef65fdef33df1f79acd5fae10','ds_0664a66acced9abdb493939136',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','an upload with options','029ecd76137dc6ebb7dd6b14f93da1d3488cebb6d5941fecfb66c53a6987c185','ds_0664a66bff6056e23d8d114471',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','a job','258274d8159b6e940de8c0dbe219c7ba694a4d7383f3b41d842614aa0c262f1c','ds_0664a66acced9abdb493939136','job_0664a66c00c323d0fb6785aeba');
INSERT INTO "idempotency_keys" VALUES('shop','a mine','f58bfba15f5911420c5f3f60a818472cf5ed115e06dda95ccb71c1760fc349b8','ds_0664a66c06a314af3d3399e063','job_0664a66c06c4ed475cb7ad5ddf');
INSERT INTO "idempotency_keys" VALUES('shop','an append','a79530c03359ff1d78705857632f4c187ef3cefc958926d89abf69ecf4c98b67','ds_0664a66c0e94c4f7f463586b77',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','a catalog','af1f568d9c238a001b0eb1fae3209b378649443eeb5b19a0525dcd559c02b91f','ds_0664a66c120d85f648102e2450',NULL);
INSERT INTO "idempotency_keys" VALUES('shop','a reread','63d52468ab63854e9d575dc04472c44b9fd180880040c75a2a5eb5e0c065eed5','ds_0664a66c158d0c08ba018f2b30',NULL);
CREATE TABLE items (
	dataset_id VARCHAR NOT NULL, 
	id INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	lower_label TEXT NOT NULL, 
	count INTEGER NOT NULL, name TEXT, lower_name TEXT, level TEXT, group_ids TEXT, 
	CONSTRAINT items_pkey PRIMARY KEY (dataset_id, id)
)
 WITHOUT ROWID

;
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',0,'basil','basil',8,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',1,'bread','bread',26,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',2,'butter','butter',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',3,'crème fraîche','crème fraîche',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',4,'honey','honey',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',5,'milk','milk',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',6,'pasta','pasta',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66acced9abdb493939136',7,'tea','tea',26,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',0,'basil','basil',14,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',1,'bread','bread',21,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',2,'butter','butter',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',3,'crème fraîche','crème fraîche',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',4,'honey','honey',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',5,'milk','milk',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',6,'pasta','pasta',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bea83bc7f06b2b7c922',7,'tea','tea',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',0,'basil','basil',9,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',1,'bread','bread',17,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',2,'butter','butter',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',3,'crème fraîche','crème fraîche',9,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',4,'honey','honey',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',5,'milk','milk',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',6,'pasta','pasta',9,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66bff6056e23d8d114471',7,'tea','tea',17,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',0,'basil','basil',14,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',1,'bread','bread',21,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',2,'butter','butter',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',3,'crème fraîche','crème fraîche',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',4,'honey','honey',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',5,'milk','milk',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',6,'pasta','pasta',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c06a314af3d3399e063',7,'tea','tea',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',0,'basil','basil',14,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',1,'bread','bread',21,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',2,'butter','butter',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',3,'crème fraîche','crème fraîche',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',4,'honey','honey',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',5,'milk','milk',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',6,'pasta','pasta',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0bcf40c48b11a1de08',7,'tea','tea',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',0,'basil','basil',13,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',1,'bread','bread',21,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',2,'butter','butter',11,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',3,'crème fraîche','crème fraîche',13,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',4,'honey','honey',9,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',5,'milk','milk',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',6,'pasta','pasta',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c0e94c4f7f463586b77',7,'tea','tea',16,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',0,'basil','basil',13,'Fine basil','fine basil',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',1,'bread','bread',21,'Fine bread','fine bread',NULL,'9');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',2,'butter','butter',11,'Fine butter','fine butter',NULL,'9');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',3,'crème fraîche','crème fraîche',13,'Fine crème fraîche','fine crème fraîche',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',4,'honey','honey',9,'Fine honey','fine honey',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',5,'milk','milk',10,'Fine milk','fine milk',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',6,'pasta','pasta',12,'Fine pasta','fine pasta',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',7,'tea','tea',16,'Fine tea','fine tea',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',8,'aisle=aisle 0','aisle=aisle 0',17,'aisle 0','aisle 0','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',9,'aisle=aisle 1','aisle=aisle 1',21,'aisle 1','aisle 1','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c120d85f648102e2450',10,'aisle=aisle 2','aisle=aisle 2',14,'aisle 2','aisle 2','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',0,'basil','basil',13,'Fine basil','fine basil',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',1,'bread','bread',21,'Fine bread','fine bread',NULL,'9');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',2,'butter','butter',11,'Fine butter','fine butter',NULL,'9');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',3,'crème fraîche','crème fraîche',13,'Fine crème fraîche','fine crème fraîche',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',4,'honey','honey',9,'Fine honey','fine honey',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',5,'milk','milk',10,'Fine milk','fine milk',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',6,'pasta','pasta',12,'Fine pasta','fine pasta',NULL,'10');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',7,'tea','tea',16,'Fine tea','fine tea',NULL,'8');
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',8,'aisle=aisle 0','aisle=aisle 0',17,'aisle 0','aisle 0','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',9,'aisle=aisle 1','aisle=aisle 1',21,'aisle 1','aisle 1','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c158d0c08ba018f2b30',10,'aisle=aisle 2','aisle=aisle 2',14,'aisle 2','aisle 2','aisle',NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',0,'basil','basil',14,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',1,'bread','bread',21,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',2,'butter','butter',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',3,'crème fraîche','crème fraîche',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',4,'honey','honey',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',5,'milk','milk',7,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',6,'pasta','pasta',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1a212f679f77e37e02',7,'tea','tea',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',0,'basil','basil',17,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',1,'bread','bread',25,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',2,'butter','butter',12,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',3,'crème fraîche','crème fraîche',18,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',4,'honey','honey',8,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',5,'milk','milk',10,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',6,'pasta','pasta',16,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1c4695cce3d4271acd',7,'tea','tea',19,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1eb0e5b6f45f8d6db1',0,'plan=A','plan=a',15,NULL,NULL,NULL,NULL);
INSERT INTO "items" VALUES('ds_0664a66c1eb0e5b6f45f8d6db1',1,'plan=B','plan=b',15,NULL,NULL,NULL,NULL);
CREATE TABLE itemset_rows (
	id INTEGER NOT NULL, 
	count INTEGER NOT NULL, 
	items TEXT NOT NULL, value DOUBLE, basket_value DOUBLE, 
	CONSTRAINT itemset_rows_pkey PRIMARY KEY (id)
);
INSERT INTO "itemset_rows" VALUES(4294967296,26,'[1]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967297,26,'[7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967298,17,'[1,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967299,15,'[2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967300,14,'[1,2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967301,12,'[4]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967302,12,'[5]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967303,12,'[5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967304,11,'[4,5]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967305,11,'[4,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967306,11,'[4,5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967307,10,'[3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967308,10,'[6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967309,8,'[0]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967310,7,'[0,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967311,7,'[0,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967312,7,'[3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967313,7,'[0,3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967314,6,'[2,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(4294967315,6,'[1,2,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934592,21,'[1]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934593,15,'[3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934594,15,'[7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934595,14,'[0]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934596,13,'[0,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934597,12,'[3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934598,11,'[1,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934599,11,'[0,3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934600,10,'[1,2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934601,7,'[4]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934602,7,'[0,1]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934603,7,'[1,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934604,7,'[5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934605,6,'[0,1,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(8589934606,6,'[4,5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(12884901888,17,'[7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(12884901889,10,'[1,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(12884901890,9,'[4,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(12884901891,8,'[5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(12884901892,8,'[4,5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869184,21,'[1]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869185,15,'[3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869186,15,'[7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869187,14,'[0]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869188,13,'[0,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869189,12,'[6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869190,12,'[3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869191,11,'[0,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869192,11,'[1,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869193,10,'[2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(17179869194,10,'[1,2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(21474836480,9,'[9]',24.15,60.9);
INSERT INTO "itemset_rows" VALUES(21474836481,9,'[1]',15.75,60.9);
INSERT INTO "itemset_rows" VALUES(21474836482,8,'[8]',27.3,48.65);
INSERT INTO "itemset_rows" VALUES(21474836483,8,'[7]',8.4,48.65);
INSERT INTO "itemset_rows" VALUES(21474836484,7,'[10]',54.6,68.95);
INSERT INTO "itemset_rows" VALUES(21474836485,7,'[0]',12.25,68.95);
INSERT INTO "itemset_rows" VALUES(21474836486,7,'[3]',31.85,68.95);
INSERT INTO "itemset_rows" VALUES(21474836487,7,'[0,3]',44.1,68.95);
INSERT INTO "itemset_rows" VALUES(21474836488,6,'[4]',10.5,35.0);
INSERT INTO "itemset_rows" VALUES(21474836489,6,'[5]',8.4,35.0);
INSERT INTO "itemset_rows" VALUES(21474836490,6,'[6]',10.5,58.8);
INSERT INTO "itemset_rows" VALUES(21474836491,6,'[0,6]',21.0,58.8);
INSERT INTO "itemset_rows" VALUES(21474836492,6,'[3,6]',37.8,58.8);
INSERT INTO "itemset_rows" VALUES(21474836493,6,'[4,5]',18.9,35.0);
INSERT INTO "itemset_rows" VALUES(21474836494,6,'[4,7]',16.8,35.0);
INSERT INTO "itemset_rows" VALUES(21474836495,6,'[5,7]',14.7,35.0);
INSERT INTO "itemset_rows" VALUES(21474836496,4,'[2]',8.4,21.7);
INSERT INTO "itemset_rows" VALUES(21474836497,4,'[9,10]',39.55,40.6);
INSERT INTO "itemset_rows" VALUES(21474836498,4,'[9,0]',16.1,40.6);
INSERT INTO "itemset_rows" VALUES(21474836499,4,'[9,3]',27.3,40.6);
INSERT INTO "itemset_rows" VALUES(21474836500,4,'[10,1]',37.45,40.6);
INSERT INTO "itemset_rows" VALUES(21474836501,4,'[0,1]',14.0,40.6);
INSERT INTO "itemset_rows" VALUES(21474836502,4,'[1,2]',15.4,21.7);
INSERT INTO "itemset_rows" VALUES(21474836503,4,'[1,3]',25.2,40.6);
INSERT INTO "itemset_rows" VALUES(25769803776,12,'[0,3]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803777,12,'[3,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803778,11,'[0,6]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803779,11,'[1,2]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803780,10,'[5,7]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803781,8,'[4,5]',NULL,NULL);
INSERT INTO "itemset_rows" VALUES(25769803782,8,'[4,7]',NULL,NULL);
CREATE TABLE job_totals (
	outcome VARCHAR NOT NULL, 
	at_most_seconds DOUBLE NOT NULL, 
	jobs BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	CONSTRAINT job_totals_pkey PRIMARY KEY (outcome, at_most_seconds)
);
INSERT INTO "job_totals" VALUES('canceled',0.1,1,0.0);
INSERT INTO "job_totals" VALUES('unknown_item',0.1,1,0.04194);
INSERT INTO "job_totals" VALUES('succeeded',0.1,6,0.254153);
INSERT INTO "job_totals" VALUES('succeeded',0.5,1,0.104706);
INSERT INTO "job_totals" VALUES('succeeded',5.0,1,2.376666);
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
	finished_at DATETIME, transaction_count BIGINT, provisional_until DATETIME, stored_bytes BIGINT DEFAULT '0' NOT NULL, alias VARCHAR, alias_turn BIGINT, has_names BOOLEAN DEFAULT 0 NOT NULL, baseline_transaction_count BIGINT, comparison JSON, evaluation JSON, bestsellers JSON, 
	CONSTRAINT jobs_pkey PRIMARY KEY (id), 
	CONSTRAINT jobs_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES('job_0664a66acd4c4b78d8311c77a3','shop','ds_0664a66acced9abdb493939136','failed','{"target":"all","include":["teas"]}',1,1,1,0.0,NULL,NULL,NULL,NULL,NULL,NULL,'{"type":"about:blank","title":"Unprocessable Content","status":422,"code":"unknown_item","detail":"include: the dataset has no item ''teas''. Did you mean ''tea''?","item":"teas","near_matches":["tea"]}',NULL,'2027-01-09 17:29:39.453228','2027-01-09 17:29:58.346056','2027-01-09 17:29:58.387996',NULL,NULL,2021,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66acd9e1d7c269128f2c8','shop','ds_0664a66acced9abdb493939136','canceled','{"target":"all","min_count":2}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-09 17:29:39.473440',NULL,'2027-01-09 17:29:39.494497',NULL,NULL,2016,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c00c323d0fb6785aeba','shop','ds_0664a66acced9abdb493939136','succeeded','{"target":"all","min_count":6,"min_confidence":"0.6","min_improvement":"0.01"}',1,1,1,1.0,6,20,'{"1":"8","2":"9","3":"3"}',16,27.0,NULL,NULL,1,'2027-01-09 17:29:59.602408','2027-01-09 17:29:59.615030','2027-01-09 17:29:59.655253',40,NULL,6807,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c021f035acf4463eaa0','shop','ds_0664a66bea83bc7f06b2b7c922','succeeded','{"target":"closed","min_support":"0.2","parts":3}',3,0,1,1.0,6,15,'{"1":"5","2":"7","3":"3"}',NULL,NULL,NULL,NULL,2,'2027-01-09 17:29:59.691860','2027-01-09 17:29:59.707983','2027-01-09 17:29:59.812689',30,NULL,3577,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c04840553a8e0838203','shop','ds_0664a66acced9abdb493939136','succeeded','{"target":"all","min_count":2,"count_only":true}',1,1,1,1.0,2,46,'{"1":"8","2":"20","3":"15","4":"3"}',NULL,NULL,NULL,NULL,NULL,'2027-01-09 17:29:59.848453','2027-01-09 17:29:59.858695','2027-01-09 17:29:59.870366',40,NULL,2323,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c054f3adbb0dc334505','shop','ds_0664a66bff6056e23d8d114471','succeeded','{"target":"all","min_count":6,"include":["TEA"],"min_confidence":"0.6"}',1,1,1,1.0,6,5,'{"1":"1","2":"3","3":"1"}',5,9.0,NULL,NULL,3,'2027-01-09 17:29:59.900430','2027-01-09 17:29:59.911778','2027-01-09 17:29:59.947646',30,NULL,3644,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c06c4ed475cb7ad5ddf','shop','ds_0664a66c06a314af3d3399e063','succeeded','{"target":"all","min_support":"0.25","max_size":2}',1,1,1,1.0,8,11,'{"1":"6","2":"5"}',NULL,NULL,NULL,NULL,4,'2027-01-09 17:29:59.996226','2027-01-09 17:30:00.163500','2027-01-09 17:30:00.192954',30,NULL,3189,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c20366909bb6b5884f9','shop','ds_0664a66c120d85f648102e2450','succeeded','{"target":"all","where":{"country":["France"]},"levels":["item","aisle"],"min_count":4,"max_size":2,"min_confidence":"0.6","value":true,"baseline":"rest"}',1,1,1,1.0,4,24,'{"1":"11","2":"13"}',13,26.0,NULL,NULL,5,'2027-01-09 17:30:01.663603','2027-01-09 17:30:01.672450','2027-01-09 17:30:04.049116',16,NULL,6812,NULL,NULL,1,16,'{"transaction_count":16,"mean_basket_size":3.3125,"baseline_transaction_count":16,"baseline_mean_basket_size":3.25,"change_count":0,"rule_change_count":0}',NULL,'[9,1,8,7,10,0,3,4,5,6,2]');
INSERT INTO "jobs" VALUES('job_0664a66c45e54937ffc2f77426','shop','ds_0664a66c120d85f648102e2450','succeeded','{"target":"all","min_count":2,"per_item":3,"holdout":"0.2"}',1,1,1,1.0,2,7,'{"2":"7"}',14,40.0,NULL,NULL,6,'2027-01-09 17:30:04.136197','2027-01-09 17:30:04.147180','2027-01-09 17:30:04.223094',32,NULL,5437,'shop',1,1,NULL,NULL,'{"baskets":7,"hit_rate":0.7142857142857143,"coverage":1.0,"bestseller_hit_rate":1.0,"split_by":"time"}',NULL);
INSERT INTO "jobs" VALUES('job_0664a66c47a87dc75aaf936920','shop','ds_0664a66c1eb0e5b6f45f8d6db1','succeeded','{"target":"all","min_count":3,"min_confidence":"0.5","predict":["plan"]}',1,1,1,1.0,3,0,'{}',0,0.0,'No itemset at count 3 can be split into a rule with predict. The commonest item, ''plan=A'', is in 15 of 30 transactions (50%). Lower the threshold.',NULL,7,'2027-01-09 17:30:04.248690','2027-01-09 17:30:04.257645','2027-01-09 17:30:04.318668',30,NULL,2456,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c77579a3814cd8a154b','shop','ds_0664a66acced9abdb493939136','running','{"target":"all","min_count":6,"min_confidence":"0.6","parts":3}',3,2,1,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-09 17:30:07.373653','2027-01-09 17:30:17.763976',NULL,NULL,NULL,2053,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c779bc3daf8ec4cabd6','shop','ds_0664a66bea83bc7f06b2b7c922','queued','{"target":"all","top_k":10,"min_size":2,"min_confidence":"0.8"}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-09 17:30:07.391096',NULL,NULL,NULL,NULL,2053,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES('job_0664a66c7812fb83660756fae8','shop','ds_0664a66c77cf686665ff66bff3','queued','{"target":"all","min_count":5}',1,1,0,0.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-09 17:30:07.421599',NULL,NULL,NULL,NULL,2016,NULL,NULL,0,NULL,NULL,NULL,NULL);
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
INSERT INTO "owners" VALUES('shop','whsec_6bFfUBWuRsI/osLrH7OAiew4mEEwELguyW3gBeFcZBs=','2027-01-09 17:30:04.746619','2027-01-09 17:30:18.175996');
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
INSERT INTO "questions" VALUES('thresholds_ds_0664a66acced9abdb493939136','ds_0664a66acced9abdb493939136','answered','{"kind":"thresholds","selection":{},"parameters":{}}','{"data":[{"min_count":24,"min_support":0.6,"itemsets":2},{"min_count":20,"min_support":0.5,"itemsets":2},{"min_count":16,"min_support":0.4,"itemsets":3},{"min_count":12,"min_support":0.3,"itemsets":8},{"min_count":8,"min_support":0.2,"itemsets":14},{"min_count":4,"min_support":0.1,"itemsets":23},{"min_count":3,"min_support":0.07,"itemsets":29},{"min_count":2,"min_support":0.05,"itemsets":46},{"min_count":1,"min_support":0.02,"itemsets":79}],"is_complete":true,"transaction_count":40}',NULL);
INSERT INTO "questions" VALUES('leverage_job_0664a66c00c323d0fb6785aeba','ds_0664a66acced9abdb493939136','answered','{"kind":"highlights","job_id":"job_0664a66c00c323d0fb6785aeba","sort":"leverage"}','{}','2027-01-09 17:30:04.388197');
INSERT INTO "questions" VALUES('leverage_job_0664a66c20366909bb6b5884f9','ds_0664a66c120d85f648102e2450','answered','{"kind":"highlights","job_id":"job_0664a66c20366909bb6b5884f9","sort":"leverage"}','{}','2027-01-09 17:30:04.694485');
INSERT INTO "questions" VALUES('leverage_job_0664a66c47a87dc75aaf936920','ds_0664a66c1eb0e5b6f45f8d6db1','answered','{"kind":"highlights","job_id":"job_0664a66c47a87dc75aaf936920","sort":"leverage"}','{}','2027-01-09 17:30:04.762120');
CREATE TABLE results (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id VARCHAR NOT NULL, 
	task_id BIGINT NOT NULL, 
	attempt INTEGER NOT NULL
);
INSERT INTO "results" VALUES(1,'job_0664a66c00c323d0fb6785aeba',7,1);
INSERT INTO "results" VALUES(2,'job_0664a66c021f035acf4463eaa0',11,1);
INSERT INTO "results" VALUES(3,'job_0664a66c054f3adbb0dc334505',13,1);
INSERT INTO "results" VALUES(4,'job_0664a66c06c4ed475cb7ad5ddf',15,1);
INSERT INTO "results" VALUES(5,'job_0664a66c20366909bb6b5884f9',24,1);
INSERT INTO "results" VALUES(6,'job_0664a66c45e54937ffc2f77426',25,1);
INSERT INTO "results" VALUES(7,'job_0664a66c47a87dc75aaf936920',26,1);
CREATE TABLE rule_change_rows (
	id INTEGER NOT NULL, 
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	antecedent_count INTEGER NOT NULL, 
	consequent_count INTEGER NOT NULL, 
	baseline_count INTEGER NOT NULL, 
	baseline_antecedent_count INTEGER NOT NULL, 
	baseline_consequent_count INTEGER NOT NULL, 
	p_value DOUBLE NOT NULL, 
	CONSTRAINT rule_change_rows_pkey PRIMARY KEY (id)
);
CREATE TABLE "rule_rows" (
	id INTEGER NOT NULL, 
	antecedent TEXT NOT NULL, 
	consequent TEXT NOT NULL, 
	count INTEGER NOT NULL, 
	antecedent_count INTEGER NOT NULL, 
	consequent_count INTEGER NOT NULL, 
	cosine DOUBLE, 
	p_value DOUBLE, 
	improvement DOUBLE, 
	weight DOUBLE, 
	value DOUBLE, 
	basket_value DOUBLE, 
	CONSTRAINT rule_rows_pkey PRIMARY KEY (id)
);
INSERT INTO "rule_rows" VALUES(4294967296,'[3,6]','[0]',7,7,8,0.93541434669348533,4.2910259628526099e-07,0.3,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967297,'[0,6]','[3]',7,7,10,0.83666002653407556,6.4365389442789296e-06,0.125,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967298,'[0,3]','[6]',7,7,10,0.83666002653407556,6.4365389442789296e-06,0.125,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967299,'[3]','[0]',7,10,8,0.78262379212492639,4.7396332226053232e-05,0.5,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967300,'[0]','[3]',7,8,10,0.78262379212492639,4.7396332226053313e-05,0.625,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967301,'[6]','[0]',7,10,8,0.78262379212492639,4.7396332226053232e-05,0.5,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967302,'[0]','[6]',7,8,10,0.78262379212492639,4.7396332226053313e-05,0.625,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967303,'[4,7]','[5]',11,11,12,0.9574271077563381,5.190757213128121e-09,0.083333333333333329,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967304,'[5]','[4]',11,12,12,0.91666666666666663,6.0320178649110356e-08,0.6166666666666667,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967305,'[4]','[5]',11,12,12,0.91666666666666663,6.0320178649110356e-08,0.6166666666666667,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967306,'[6]','[3]',7,10,10,0.7,0.00059820645559186924,0.45,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967307,'[3]','[6]',7,10,10,0.7,0.00059820645559186924,0.45,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967308,'[5]','[7]',12,12,26,0.67936622048675743,0.0017286474461112886,0.35,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967309,'[2,7]','[1]',6,6,26,0.48038446141526137,0.059981033665243315,0.066666666666666666,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967310,'[2]','[1]',14,15,26,0.70891755695856673,0.0035533308614509457,0.28333333333333333,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(4294967311,'[4]','[7]',11,12,26,0.62275236877952755,0.021089498842557748,0.26666666666666666,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(12884901888,'[5,7]','[4]',8,8,10,0.89442719099991586,7.6884634605774259e-06,NULL,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(12884901889,'[4,7]','[5]',8,9,10,0.84327404271156781,6.3604561355685863e-05,NULL,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(12884901890,'[4,5]','[7]',8,8,17,0.68599434057003528,0.0041534788161474946,NULL,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(12884901891,'[4]','[7]',9,10,17,0.69026848996263335,0.011165845648604202,NULL,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(12884901892,'[5]','[7]',8,10,17,0.61357199107789628,0.074277147140715275,NULL,NULL,NULL,NULL);
INSERT INTO "rule_rows" VALUES(21474836480,'[5]','[4]',6,6,6,1.0,0.00012487512487512509,NULL,NULL,18.9,35.0);
INSERT INTO "rule_rows" VALUES(21474836481,'[4]','[5]',6,6,6,1.0,0.00012487512487512509,NULL,NULL,18.9,35.0);
INSERT INTO "rule_rows" VALUES(21474836482,'[3]','[0]',7,7,7,1.0,8.7412587412587006e-05,NULL,NULL,44.1,68.95);
INSERT INTO "rule_rows" VALUES(21474836483,'[0]','[3]',7,7,7,1.0,8.7412587412587006e-05,NULL,NULL,44.1,68.95);
INSERT INTO "rule_rows" VALUES(21474836484,'[6]','[0]',6,6,7,0.92582009977255142,0.00087412587412587413,NULL,NULL,21.0,58.8);
INSERT INTO "rule_rows" VALUES(21474836485,'[0]','[6]',6,7,6,0.92582009977255142,0.00087412587412587109,NULL,NULL,21.0,58.8);
INSERT INTO "rule_rows" VALUES(21474836486,'[6]','[3]',6,6,7,0.92582009977255142,0.00087412587412587413,NULL,NULL,37.8,58.8);
INSERT INTO "rule_rows" VALUES(21474836487,'[3]','[6]',6,7,6,0.92582009977255142,0.00087412587412587109,NULL,NULL,37.8,58.8);
INSERT INTO "rule_rows" VALUES(21474836488,'[7]','[4]',6,8,6,0.86602540378443871,0.0034965034965035034,NULL,NULL,16.8,35.0);
INSERT INTO "rule_rows" VALUES(21474836489,'[4]','[7]',6,6,8,0.86602540378443871,0.0034965034965035034,NULL,NULL,16.8,35.0);
INSERT INTO "rule_rows" VALUES(21474836490,'[7]','[5]',6,8,6,0.86602540378443871,0.0034965034965035034,NULL,NULL,14.7,35.0);
INSERT INTO "rule_rows" VALUES(21474836491,'[5]','[7]',6,6,8,0.86602540378443871,0.0034965034965035034,NULL,NULL,14.7,35.0);
INSERT INTO "rule_rows" VALUES(21474836492,'[2]','[1]',4,4,9,0.66666666666666663,0.06923076923076929,NULL,NULL,15.4,21.7);
INSERT INTO "rule_rows" VALUES(25769803776,'[5]','[4]',8,10,9,0.84327404271156781,3.5652149111548911e-05,NULL,0.11611890617467184,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803777,'[4]','[5]',8,9,10,0.84327404271156781,3.565214911154885e-05,NULL,0.11759138334357278,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803778,'[6]','[3]',12,12,13,0.96076892283052273,5.7574899186351902e-08,NULL,0.16308302058450264,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803779,'[3]','[6]',12,13,12,0.96076892283052273,5.7574899186351697e-08,NULL,0.15950740401245017,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803780,'[3]','[0]',12,13,13,0.92307692307692313,7.1392874991075974e-07,NULL,0.15889523513551479,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803781,'[0]','[3]',12,13,13,0.92307692307692313,7.1392874991075974e-07,NULL,0.15905155635624821,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803782,'[6]','[0]',11,12,13,0.88070484592797926,6.6211134064304881e-06,NULL,0.14670727651335802,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803783,'[0]','[6]',11,13,12,0.88070484592797926,6.6211134064304526e-06,NULL,0.14369737629766055,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803784,'[7]','[5]',10,16,10,0.79056941504209477,0.00012413148264577543,NULL,0.12913061308728482,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803785,'[5]','[7]',10,10,16,0.79056941504209477,0.00012413148264577611,NULL,0.14678361278359647,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803786,'[7]','[4]',8,16,9,0.66666666666666663,0.007749351130886299,NULL,0.10167308769343432,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803787,'[4]','[7]',8,9,16,0.66666666666666663,0.007749351130886299,NULL,0.11642198151918771,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803788,'[2]','[1]',11,11,21,0.72374686445574588,0.0027337137882672102,NULL,0.16562386826117403,NULL,NULL);
INSERT INTO "rule_rows" VALUES(25769803789,'[1]','[2]',11,21,11,0.72374686445574588,0.0027337137882672102,NULL,0.13417573291641505,NULL,NULL);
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
INSERT INTO "run_metrics" VALUES('job_0664a66c00c323d0fb6785aeba','{"load":0.0014778800000385672,"prepare":0.0006172939999942173,"search":0.0015815080000720627,"list":0.0014781490000359554,"rules":0.0010409619999336428,"store":0.020037119999983588}',259190784,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',22,'[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":9,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c021f035acf4463eaa0','{"load":0.0075214010000763665,"prepare":0.0025571779999609134,"search":0.00812249199998405,"list":0.001258899000049496,"store":0.01037385400002222}',259448832,6,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',36,'[{"size":1,"candidates":8,"pruned":0,"frequent":5,"transactions_scanned":null},{"size":2,"candidates":56,"pruned":0,"frequent":7,"transactions_scanned":null},{"size":3,"candidates":10,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c04840553a8e0838203','{"load":0.0014384629999995013,"prepare":0.0005992689999629874,"search":0.0017041830000152913}',259510272,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',55,'[{"size":1,"candidates":8,"pruned":0,"frequent":8,"transactions_scanned":null},{"size":2,"candidates":28,"pruned":0,"frequent":20,"transactions_scanned":null},{"size":3,"candidates":22,"pruned":0,"frequent":15,"transactions_scanned":null},{"size":4,"candidates":3,"pruned":0,"frequent":3,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c054f3adbb0dc334505','{"load":0.0031744340000159355,"prepare":0.0009361639998815008,"search":0.00159252599996762,"list":0.0016040799999927913,"rules":0.0013031470000441914,"store":0.014772348000064994}',259534848,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',3,'[{"size":1,"candidates":0,"pruned":0,"frequent":1,"transactions_scanned":null},{"size":2,"candidates":7,"pruned":0,"frequent":3,"transactions_scanned":null},{"size":3,"candidates":3,"pruned":0,"frequent":1,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c06c4ed475cb7ad5ddf','{"load":0.002227513999969233,"prepare":0.0007602979999319359,"search":0.0015385169999717618,"list":0.0017195949999404547,"store":0.011789606999968782}',259571712,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',9,'[{"size":1,"candidates":8,"pruned":0,"frequent":6,"transactions_scanned":null},{"size":2,"candidates":15,"pruned":0,"frequent":5,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c20366909bb6b5884f9','{"load":0.0024099770000702847,"select":0.021135920999995506,"values":0.0033693290000655907,"prepare":0.001051914999948167,"search":0.002987414000017452,"list":0.00376089700000648,"rules":0.0009133720000136236,"compare":2.289878884000018,"store":0.04145939299996826}',325378048,1,'{"counting":"bitsets","item_order":"ascending","seed":0,"perfect_extensions":true}',24,'[{"size":1,"candidates":11,"pruned":0,"frequent":11,"transactions_scanned":null},{"size":2,"candidates":55,"pruned":0,"frequent":13,"transactions_scanned":null}]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c45e54937ffc2f77426','{"load":0.0015818379999927856,"prepare":8.801000001312786e-05,"search":0.006549006999989615,"rules":0.01422717000002649,"weights":0.0020560740000519218,"evaluate":0.002821165000000292,"store":0.027808784999933778}',325640192,2,'{"counting":"bitsets"}',40,'[]',NULL,NULL,NULL);
INSERT INTO "run_metrics" VALUES('job_0664a66c47a87dc75aaf936920','{"load":0.0019080659999417549,"prepare":7.233299993458786e-05,"search":0.015831573000014032,"rules":0.0013653779999458493,"store":0.013041575999977795}',325763072,2,'{"counting":"bitsets"}',0,'[]',NULL,NULL,NULL);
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
	due_at DATETIME NOT NULL, beats INTEGER DEFAULT '0' NOT NULL, trials INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT tasks_dataset_id_fkey FOREIGN KEY(dataset_id) REFERENCES datasets (id) ON DELETE CASCADE, 
	CONSTRAINT tasks_job_id_fkey FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT tasks_question_id_fkey FOREIGN KEY(question_id) REFERENCES questions (id) ON DELETE CASCADE
);
INSERT INTO "tasks" VALUES(31,'mining','mine','shop','ds_0664a66acced9abdb493939136','job_0664a66c77579a3814cd8a154b',NULL,1,1,0,0.0,'gone','2027-01-09 17:30:07.374002',0,0);
INSERT INTO "tasks" VALUES(32,'mining','mine','shop','ds_0664a66acced9abdb493939136','job_0664a66c77579a3814cd8a154b',NULL,2,0,0,0.0,NULL,'2027-01-09 17:30:07.374004',0,0);
INSERT INTO "tasks" VALUES(33,'mining','mine','shop','ds_0664a66bea83bc7f06b2b7c922','job_0664a66c779bc3daf8ec4cabd6',NULL,0,0,0,0.0,NULL,'2027-01-09 17:30:07.391960',0,0);
INSERT INTO "tasks" VALUES(34,'quick','read','shop','ds_0664a66c77cf686665ff66bff3',NULL,NULL,0,0,0,0.0,NULL,'2027-01-09 17:30:07.408036',0,0);
INSERT INTO "tasks" VALUES(35,'mining','mine','shop','ds_0664a66c77cf686665ff66bff3','job_0664a66c7812fb83660756fae8',NULL,0,0,0,0.0,NULL,'2027-01-09 17:30:07.421925',0,0);
INSERT INTO "tasks" VALUES(36,'quick','read','shop','ds_0664a66c79477807761d9d55a8',NULL,NULL,0,0,0,0.0,NULL,'2027-01-09 17:30:07.545922',0,0);
INSERT INTO "tasks" VALUES(37,'quick','read','shop','ds_0664a66c7a96eb009a3172c15d',NULL,NULL,0,0,0,0.0,NULL,'2027-01-09 17:30:07.595437',0,0);
CREATE TABLE webhooks (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	url TEXT NOT NULL, 
	body TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME NOT NULL, job_id VARCHAR, 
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
CREATE INDEX datasets_owner_alias_idx ON datasets (owner, alias);
CREATE INDEX jobs_owner_alias_idx ON jobs (owner, alias);
CREATE INDEX dataset_folders_folder_idx ON dataset_folders (folder);
CREATE INDEX jobs_owner_stored_bytes_idx ON jobs (owner, stored_bytes);
CREATE VIEW itemsets AS
            SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position,
                (SELECT json_group_array(i.label) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS items, json_array_length(r.items) AS size, r.count, CAST(r.count AS DOUBLE PRECISION) / j.transaction_count AS support, r.value, r.basket_value, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS names
            FROM jobs AS j JOIN itemset_rows AS r
                ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
CREATE VIEW rules AS
            SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position,
                (SELECT json_group_array(i.label) FROM json_each(r.antecedent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS antecedent, (SELECT json_group_array(i.label) FROM json_each(r.consequent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS consequent, r.count, r.antecedent_count, r.consequent_count, CAST(CAST(r.count AS BIGINT) AS DOUBLE PRECISION) / NULLIF(j.transaction_count, 0) AS support, CAST(CAST(r.count AS BIGINT) AS DOUBLE PRECISION) / NULLIF(CAST(r.antecedent_count AS BIGINT), 0) AS confidence, CAST(CAST(r.count AS BIGINT) * j.transaction_count AS DOUBLE PRECISION) / NULLIF(CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT), 0) AS lift, CAST((CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(j.transaction_count * j.transaction_count, 0) AS leverage, CASE WHEN CAST(r.count AS BIGINT) = CAST(r.antecedent_count AS BIGINT) AND CAST(r.consequent_count AS BIGINT) < j.transaction_count THEN 9e999 ELSE CAST(CAST(r.antecedent_count AS BIGINT) * (j.transaction_count - CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(j.transaction_count * (CAST(r.antecedent_count AS BIGINT) - CAST(r.count AS BIGINT)), 0) END AS conviction, CAST((CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(CASE WHEN (CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) > 0 THEN CAST(r.count AS BIGINT) * (j.transaction_count - CAST(r.antecedent_count AS BIGINT)) ELSE CAST(r.antecedent_count AS BIGINT) * (CAST(r.consequent_count AS BIGINT) - CAST(r.count AS BIGINT)) END, 0) AS zhang, CAST(CAST(r.count AS BIGINT) AS DOUBLE PRECISION) / NULLIF(CAST(r.antecedent_count AS BIGINT) + CAST(r.consequent_count AS BIGINT) - CAST(r.count AS BIGINT), 0) AS jaccard, r.cosine, CAST(CAST(r.count AS BIGINT) * (CAST(r.antecedent_count AS BIGINT) + CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(2 * CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT), 0) AS kulczynski, CAST((CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(CASE WHEN (CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) >= 0 THEN CAST(r.antecedent_count AS BIGINT) * (j.transaction_count - CAST(r.consequent_count AS BIGINT)) ELSE CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT) END, 0) AS certainty, CAST(abs(CAST(r.antecedent_count AS BIGINT) - CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) / NULLIF(CAST(r.antecedent_count AS BIGINT) + CAST(r.consequent_count AS BIGINT) - CAST(r.count AS BIGINT), 0) AS imbalance, CAST(CAST((CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) AS DOUBLE PRECISION) * (CAST(r.count AS BIGINT) * j.transaction_count - CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT)) * j.transaction_count AS DOUBLE PRECISION) / NULLIF(CAST(CAST(r.antecedent_count AS BIGINT) * CAST(r.consequent_count AS BIGINT) AS DOUBLE PRECISION) * ((j.transaction_count - CAST(r.antecedent_count AS BIGINT)) * (j.transaction_count - CAST(r.consequent_count AS BIGINT))), 0) AS chi_squared, r.p_value, r.improvement, r.value, r.basket_value, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.antecedent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS antecedent_names, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.consequent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS consequent_names, r.weight
            FROM jobs AS j JOIN rule_rows AS r
                ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
CREATE VIEW changes AS
            SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position,
                (SELECT json_group_array(i.label) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS items, json_array_length(r.items) AS size, r.count, CAST(r.count AS DOUBLE PRECISION) / j.transaction_count AS support, r.baseline_count, CAST(r.baseline_count AS DOUBLE PRECISION) / j.baseline_transaction_count AS baseline_support, r.p_value, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.items) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS names
            FROM jobs AS j JOIN change_rows AS r
                ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
CREATE VIEW rule_changes AS
            SELECT j.id AS job_id, r.id - j.result_id * 4294967296 + 1 AS position,
                (SELECT json_group_array(i.label) FROM json_each(r.antecedent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS antecedent, (SELECT json_group_array(i.label) FROM json_each(r.consequent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) AS consequent, r.count, CAST(r.count AS DOUBLE PRECISION) / j.transaction_count AS support, CAST(r.count AS DOUBLE PRECISION) / r.antecedent_count AS confidence, CAST(r.count AS DOUBLE PRECISION) / r.antecedent_count * j.transaction_count / r.consequent_count AS lift, r.baseline_count, CAST(r.baseline_count AS DOUBLE PRECISION) / j.baseline_transaction_count AS baseline_support, CAST(r.baseline_count AS DOUBLE PRECISION) / r.baseline_antecedent_count AS baseline_confidence, CAST(r.baseline_count AS DOUBLE PRECISION) / r.baseline_antecedent_count * j.baseline_transaction_count / r.baseline_consequent_count AS baseline_lift, r.p_value, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.antecedent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS antecedent_names, CASE WHEN j.has_names THEN (SELECT json_group_array(coalesce(i.name, i.label)) FROM json_each(r.consequent) AS e
        CROSS JOIN items AS i ON i.dataset_id = j.dataset_id AND i.id = e.value) END AS consequent_names
            FROM jobs AS j JOIN rule_change_rows AS r
                ON r.id >= j.result_id * 4294967296 AND r.id < (j.result_id + 1) * 4294967296;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tasks',37);
INSERT INTO "sqlite_sequence" VALUES('results',7);
COMMIT;
