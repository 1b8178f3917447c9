PRAGMA user_version = 2;
PRAGMA application_id = 1886547818;
BEGIN TRANSACTION;
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, last_sighting INTEGER NOT NULL,
    title TEXT NOT NULL, facts TEXT NOT NULL
);
INSERT INTO "actions" VALUES(1,'2027-01-02T17:35:40+00:00',0,'','[{"kind":"plan saved","fields":{"tracers":["Ann"],"analyses":[],"all_19":true,"looks":[12,20],"repeats":0,"repeat_after_days":14,"mre_mm":2.0,"key_landmarks_mm":2.0,"other_landmarks_mm":4.0,"angles_degrees":2.0,"class_1_anb":[0.0,4.0]},"tracers":["Ann"],"left_out":[]}]');
INSERT INTO "actions" VALUES(2,'2027-01-02T17:35:40+00:00',0,'renaming Synthetic Unit','[{"kind":"device named","device":"ac04e4a97748","name":"Room 1"}]');
INSERT INTO "actions" VALUES(3,'2027-01-02T17:35:42+00:00',0,'','[{"kind":"imported","file":"old.csv","tracings":[{"film":1,"turn":["Ann",false],"points":{"S":[283.986457,235.414056],"N":[601.861325,197.553334],"Or":[533.649154,326.6496],"Po":[170.32639,322.589845],"A":[596.781017,461.73925],"B":[562.951957,634.688188],"Pog":[566.673275,695.131844],"Me":[541.256658,724.297998],"Gn":[560.915869,714.743783],"Go":[248.30188,586.664538],"LIT":[594.0773,549.884607],"UIT":[617.193974,564.32623],"Ls":[680.848597,526.291621],"Li":[655.639514,598.069913],"Sn":[671.082617,461.573879],"Pog''":[623.391702,696.438214],"PNS":[369.668338,436.584994],"ANS":[616.331009,439.96974],"Ar":[209.891824,379.041988]}},{"film":2,"turn":["Ann",false],"points":{"S":[269.666526,212.96725],"N":[584.925858,159.017165],"Or":[519.235705,292.751085],"Po":[160.487659,308.485078],"A":[594.489498,422.228505],"B":[568.391697,612.681195],"Pog":[575.141819,670.998936],"Me":[547.676421,705.561401],"Gn":[566.52824,695.0839],"Go":[252.875543,575.554836],"LIT":[608.245999,521.265341],"UIT":[638.332263,535.856386],"Ls":[684.772802,484.724507],"Li":[669.831439,568.709249],"Sn":[668.917454,419.481059],"Pog''":[632.62075,669.822397],"PNS":[365.602234,413.80052],"ANS":[613.050486,400.230492],"Ar":[206.471522,363.059344]}},{"film":3,"turn":["Ann",false],"points":{"S":[261.702115,260.621148],"N":[552.818599,193.598261],"Or":[501.165859,319.96088],"Po":[170.29427,353.651581],"A":[574.895348,443.737263],"B":[564.818126,624.160312],"Pog":[571.69078,680.012724],"Me":[546.896236,714.2856],"Gn":[564.895144,700.512763],"Go":[265.315347,589.440773],"LIT":[596.78965,535.111488],"UIT":[619.366939,542.037311],"Ls":[663.996388,491.781237],"Li":[657.408491,574.451337],"Sn":[644.096966,435.752528],"Pog''":[626.103343,671.240787],"PNS":[366.313904,441.844287],"ANS":[590.496255,420.216885],"Ar":[214.964076,401.481066]}}],"not_traced":[],"patients":{}}]');
INSERT INTO "actions" VALUES(4,'2027-01-02T17:35:42+00:00',0,'','[{"kind":"points changed","film":4,"turn":["Ann",false],"placed":{"S":[271.8,238.46],"N":[581.73,174.66],"Or":[524.24,304.64],"Po":[166.07,331.06],"A":[600.61,429.12],"B":[578.89,605.18],"Pog":[584.3,659.42],"Me":[558.61,693.78],"Gn":[578.09,682.65],"Go":[260.96,578.84],"LIT":[609.87,517.34],"UIT":[626.15,528.58],"Ls":[689.62,485.08],"Li":[673.37,562.31],"Sn":[674.21,423.48],"Pog''":[641.95,658.91],"PNS":[373.72,424.31],"ANS":[619.43,408.41],"Ar":[210.09,383.56]},"deleted":[]}]');
INSERT INTO "actions" VALUES(5,'2027-01-02T17:35:42+00:00',0,'','[{"kind":"locked","film":4,"turn":["Ann",false]}]');
INSERT INTO "actions" VALUES(6,'2027-01-02T17:35:42+00:00',0,'','[{"kind":"left out","film":5,"reason":"Blurred (Ann)"}]');
INSERT INTO "actions" VALUES(7,'2027-01-02T17:35:43+00:00',0,'','[{"kind":"ruler marked","film":1,"marks_px":[[0.0,0.0],[0.0,200.0]],"length_mm":44.0}]');
INSERT INTO "actions" VALUES(8,'2027-01-02T17:35:43+00:00',4,'','[{"kind":"downloaded","films":[1,2,3,4]}]');
CREATE TABLE analyses (
    film INTEGER PRIMARY KEY REFERENCES films,
    revision INTEGER NOT NULL, points TEXT NOT NULL, found TEXT NOT NULL
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, folder TEXT NOT NULL, command TEXT NOT NULL,
    inputs TEXT NOT NULL,           -- their digest, by which a later change is noticed
    signatures TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE films (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,      -- below the folder of images
    draw TEXT NOT NULL,             -- its place in the random order of its batch
    batch INTEGER NOT NULL DEFAULT 0,  -- later for films found after work began
    stamp TEXT NOT NULL,            -- size and time, by which a change is noticed
    sha256 TEXT,                    -- of the file, from when work on it began
    is_gone INTEGER NOT NULL DEFAULT 0,  -- the last reading of the folder did not find it
    passed_over TEXT,               -- why its header shows that it cannot be tested
    turned_by_exif INTEGER NOT NULL DEFAULT 0,  -- that is the only reason, so it can be analysed
    tags TEXT,                      -- those that tell devices apart, as JSON
    patient TEXT,                   -- a digest, which is `draw` if the tags name nobody
    date TEXT, age_band TEXT, width INTEGER, height INTEGER,
    tagged_x REAL, tagged_y REAL,   -- the pixel size in the tags
    quarter_turns INTEGER, faces_left INTEGER,
    is_checked INTEGER NOT NULL DEFAULT 0,
    digest TEXT,                    -- of the pixels, once it is checked
    fault TEXT                      -- what the check found
);
INSERT INTO "films" VALUES(1,'0.dcm','69a73126e9c45910',0,'845728-1798911309609832092','51001c53257bc053dd8d492353682381ca7c48a44d6db9dfedfbecec82d4dc2a',0,NULL,0,'{"Manufacturer": "Synthetic", "ManufacturerModelName": "Unit", "DeviceSerialNumber": "", "StationName": ""}','77184ffb548dbd98',NULL,NULL,880,960,0.22,0.22,0,0,1,'1ca943b946993c02e208f521',NULL);
INSERT INTO "films" VALUES(2,'1.dcm','5da80e1ad0a50b06',0,'845728-1798911309773832083','984efbb5eb03ae14895dd65c646d6e79c1ea42632115cf07ab77433b00df06c7',0,NULL,0,'{"Manufacturer": "Synthetic", "ManufacturerModelName": "Unit", "DeviceSerialNumber": "", "StationName": ""}','335e29df0c05e72c',NULL,NULL,880,960,0.22,0.22,0,0,1,'f97015f0cba21008d7bb14a1',NULL);
INSERT INTO "films" VALUES(3,'2.dcm','1542351ec210b5cd',0,'845728-1798911309925832076','786d534c2c286738e712b9e9badc10b92865c5e82e364897cef1be7fc34e7b5f',0,NULL,0,'{"Manufacturer": "Synthetic", "ManufacturerModelName": "Unit", "DeviceSerialNumber": "", "StationName": ""}','9ba4d8b351d548f5',NULL,NULL,880,960,0.22,0.22,0,0,1,'70051246d8a2f0ebfa857c84',NULL);
INSERT INTO "films" VALUES(4,'3.dcm','b5ed4dfcbfbbd5fa',0,'845728-1798911310068764459','ed22b0d3f7a2b99b8a94e741f3a2286c214e3cf395cf9d1d35454945453835ce',0,NULL,0,'{"Manufacturer": "Synthetic", "ManufacturerModelName": "Unit", "DeviceSerialNumber": "", "StationName": ""}','53aaa279e4cb8278',NULL,NULL,880,960,0.22,0.22,0,0,1,'d6aca695b6e2764bc032abf5',NULL);
INSERT INTO "films" VALUES(5,'4.dcm','0ef45b93352c1732',0,'845728-1798911310215149240',NULL,0,NULL,0,'{"Manufacturer": "Synthetic", "ManufacturerModelName": "Unit", "DeviceSerialNumber": "", "StationName": ""}','e7dbc478c3b34cae',NULL,NULL,880,960,0.22,0.22,0,0,1,'89d35e602cf93a6613e985d0',NULL);
CREATE TABLE products (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    file TEXT, card TEXT
);
INSERT INTO "products" VALUES(1,'Vendor','points','uploads/upload-6b1005938e34/vendor.csv',NULL);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('seed','792799091');
INSERT INTO "settings" VALUES('copies_named_by_pixels','true');
INSERT INTO "settings" VALUES('begun_on','"2027-01-02"');
INSERT INTO "settings" VALUES('films_version','9');
INSERT INTO "settings" VALUES('images','"/clinic/images"');
INSERT INTO "settings" VALUES('strays','0');
INSERT INTO "settings" VALUES('partly_read','false');
INSERT INTO "settings" VALUES('last_unmatched','null');
INSERT INTO "settings" VALUES('last_read_file','null');
INSERT INTO "settings" VALUES('reading 1','{}');
INSERT INTO "settings" VALUES('names 1','{}');
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY, sha256 TEXT, digest TEXT, reason TEXT NOT NULL, kind TEXT NOT NULL,
    is_timed INTEGER NOT NULL
);
INSERT INTO "sightings" VALUES(1,'51001c53257bc053dd8d492353682381ca7c48a44d6db9dfedfbecec82d4dc2a','1ca943b946993c02e208f521','A product''s numbers for it were shown.','points',1);
INSERT INTO "sightings" VALUES(2,'984efbb5eb03ae14895dd65c646d6e79c1ea42632115cf07ab77433b00df06c7','f97015f0cba21008d7bb14a1','A product''s numbers for it were shown.','points',1);
INSERT INTO "sightings" VALUES(3,'786d534c2c286738e712b9e9badc10b92865c5e82e364897cef1be7fc34e7b5f','70051246d8a2f0ebfa857c84','A product''s numbers for it were shown.','points',1);
INSERT INTO "sightings" VALUES(4,'ed22b0d3f7a2b99b8a94e741f3a2286c214e3cf395cf9d1d35454945453835ce','d6aca695b6e2764bc032abf5','A product''s numbers for it were shown.','points',1);
CREATE TABLE typed (
    product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
    film INTEGER NOT NULL REFERENCES films, measurement TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (product, film, measurement)
);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('products',1);
COMMIT;
